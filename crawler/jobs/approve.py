"""Which earlier run `publish` may act on."""

from crawler.config import Settings
from crawler.core.records import RunKind
from crawler.errors import UsageError
from crawler.store import runs
from crawler.store.db import Store
from crawler.store.runs import StoredRun


def run_to_publish(db: Store, settings: Settings, number: int | None, force: bool) -> StoredRun:
    stored = runs.find_run(db, number, RunKind.RUN)
    run = stored.run
    if stored.crawl.notes.moved_from:
        raise UsageError(f"Run {run.id} was crawled at {stored.crawl.notes.moved_from}.", "Run `nightmap run` again.")
    if settings.site.public_url != stored.crawl.public_url:
        raise UsageError(f"Run {run.id} was crawled with another site.public_url.", "Run `nightmap run` again.")
    if force and run.outcome == "held":
        for later in runs.all_runs(db):
            if later.id > run.id and later.kind is RunKind.RUN and later.release_id:
                raise UsageError(
                    f"Run {later.id} has published since run {run.id} was held.", "Nothing needs approving."
                )
    return stored
