"""The commands that crawl or publish."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from crawler.cli.app import ALL_FLAGS, Flags, command
from crawler.cli.output import tell
from crawler.core.urls import origin_of
from crawler.errors import UsageError

if TYPE_CHECKING:
    from crawler.audit.baseline import Baseline
    from crawler.config import Settings

SiteUrl = Annotated[
    str | None,
    typer.Argument(metavar="[URL]", help="The site, or a folder that holds it, unless the settings name it."),
]
RunNumber = Annotated[int | None, typer.Option("--run", metavar="N", help="This run, not the last one.")]
Force = Annotated[bool, typer.Option("--force", help="Publish even if the gate would hold it.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Do not resume, and fetch every page in full.")]
KeepDates = Annotated[bool, typer.Option("--keep-dates", help="Accept the content as it is, and move no date.")]
FailOn = Annotated[
    Literal["error", "warning", "notice"] | None,
    typer.Option("--fail-on", case_sensitive=False, help="Exit 4 if there is a finding this grave or graver."),
]
NewOnly = Annotated[bool, typer.Option("--new-only", help="With --fail-on, count only new findings.")]
BaselineFile = Annotated[
    Path | None, typer.Option("--baseline", metavar="FILE", help="Compare with this JSON report, not the last run.")
]
AllSites = Annotated[
    Path | None, typer.Option("--all", metavar="DIR", help="Do it for each .toml file there, over any given with -c.")
]
AtOnce = Annotated[int, typer.Option("--jobs", metavar="N", min=1, help="With --all, how many sites at a time.")]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """For imports. What they make lasts, so to search it for garbage, now or later, is time lost."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def read_baseline(path: Path | None, fail_on: str | None, new_only: bool) -> "Baseline | None":
    from crawler.audit.baseline import Baseline

    if new_only and not fail_on:
        raise UsageError("--new-only needs --fail-on.", "For example: --fail-on error --new-only")
    if not path:
        return None
    baseline = Baseline.read(path)
    if not baseline.indexable_paths:
        tell(f"nightmap: {path} names no indexable page, so pages that were lost since cannot be told. Save it again.")
    return baseline


@command(*ALL_FLAGS, summarises=True)
def run(
    flags: Flags,
    url: SiteUrl = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Do everything but publish.")] = False,
    force: Force = False,
    fresh: Fresh = False,
    keep_dates: KeepDates = False,
    fail_on: FailOn = None,
    new_only: NewOnly = False,
    baseline: BaselineFile = None,
    folder: AllSites = None,
    at_once: AtOnce = 3,
) -> int:
    """The nightly job: crawl, audit, gate and publish.

    Example: nightmap run https://www.example.com/ --out /var/www/html
    """
    if folder:
        from crawler.cli.many import refuse_for_many, run_all
        from crawler.notify import Occasion

        refuse_for_many({"A URL": url, "--baseline": baseline}, flags)
        options = {"--dry-run": dry_run, "--force": force, "--fresh": fresh, "--keep-dates": keep_dates}
        occasion = Occasion.DRY_RUN if dry_run else Occasion.RUN
        return run_all(occasion, folder, at_once, flags, {**options, "--fail-on": fail_on, "--new-only": new_only})
    with _without_collecting():
        from crawler import nightly
        from crawler.cli.closing import close
        from crawler.cli.locate import settings_for
        from crawler.cli.progress import progress_display

    settings = settings_for(flags, url)
    saved = read_baseline(baseline, fail_on, new_only)
    with progress_display(flags) as on_progress:
        summary = nightly.run(
            settings,
            dry_run=dry_run,
            force=force,
            fresh=fresh,
            keep_dates=keep_dates,
            baseline=saved,
            on_progress=on_progress,
        )
    return close(summary, flags, fail_on=fail_on, new_only=new_only)


@command(*ALL_FLAGS, summarises=True)
def audit(
    flags: Flags,
    url: SiteUrl = None,
    urls: Annotated[
        Path | None, typer.Option("--urls", metavar="FILE", help="Audit just these URLs: a list, a table or a sitemap.")
    ] = None,
    fresh: Fresh = False,
    fail_on: FailOn = None,
    new_only: NewOnly = False,
    baseline: BaselineFile = None,
    folder: AllSites = None,
    at_once: AtOnce = 3,
) -> int:
    """Crawl a site and report its faults. Publishes nothing.

    Example: nightmap audit https://www.example.com/ --fail-on error
    """
    if folder:
        from crawler.cli.many import refuse_for_many, run_all
        from crawler.notify import Occasion

        refuse_for_many({"A URL": url, "--urls": urls, "--baseline": baseline}, flags)
        options = {"--fresh": fresh, "--fail-on": fail_on, "--new-only": new_only}
        return run_all(Occasion.AUDIT, folder, at_once, flags, options)
    with _without_collecting():
        from crawler import nightly
        from crawler.cli.closing import close
        from crawler.cli.locate import settings_for
        from crawler.cli.progress import progress_display

    settings = settings_for(flags, url)
    saved = read_baseline(baseline, fail_on, new_only)
    listed = _read_list(urls, settings) if urls else None
    if listed and not settings.site.url:
        settings = settings_for(flags, origin_of(listed[0]) + "/")
    with progress_display(flags) as on_progress:
        summary = nightly.audit(settings, urls=listed, fresh=fresh, baseline=saved, on_progress=on_progress)
    return close(summary, flags, fail_on=fail_on, new_only=new_only)


def _read_list(path: Path, settings: "Settings") -> list[str]:
    from crawler.reader.url_list import read_url_list
    from crawler.store.db import check_sqlite

    check_sqlite()  # the list may be an index, whose sitemaps are fetched
    urls = read_url_list(path, settings, lambda note: tell(f"nightmap: {note}"))
    if not urls:
        raise UsageError(
            f"--urls: {path} holds no URL.", "Write one full URL, with https://, on each line or in one column."
        )
    return urls


@command(*ALL_FLAGS, summarises=True)
def publish(
    flags: Flags, url: SiteUrl = None, run: RunNumber = None, force: Force = False, keep_dates: KeepDates = False
) -> int:
    """Gate and publish the last run, without crawling.

    Example: nightmap publish --force --run 12
    """
    from crawler import nightly
    from crawler.cli.closing import close
    from crawler.cli.locate import numbered, stored_settings

    settings = stored_settings(flags, url, about=numbered(run, "run"))
    return close(nightly.publish(settings, run=run, force=force, keep_dates=keep_dates), flags)


@command(*ALL_FLAGS, summarises=True)
def rollback(
    flags: Flags,
    url: SiteUrl = None,
    to: Annotated[int | None, typer.Option("--to", metavar="RUN", help="The files that this run left.")] = None,
) -> int:
    """Put an earlier published set of files back.

    Example: nightmap rollback --to 11
    """
    from crawler import nightly
    from crawler.cli.closing import close
    from crawler.cli.locate import stored_settings

    settings = stored_settings(flags, url, about=lambda run: run.outcome in ("published", "unchanged"))
    return close(nightly.rollback(settings, to=to), flags)
