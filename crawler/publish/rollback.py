"""Put an earlier set of files back."""

from crawler.core.records import RunKind
from crawler.errors import UsageError
from crawler.publish.change import whole_change
from crawler.publish.destination import Destination
from crawler.publish.install import back_up, finish_pending, install, stage_again
from crawler.publish.job import Publication
from crawler.store import dates, gate, runs, staged
from crawler.store.releases import Release, digest


def release_to_restore(destination: Destination, to_run: int | None) -> Release:
    """The set that a run left, or else the one that the last publish replaced."""
    last_run = runs.all_runs(destination.db)[0]
    was_cut_short = finish_pending(destination)
    live = destination.releases.live()
    if live and was_cut_short and last_run.kind is RunKind.ROLLBACK and to_run is None:
        return live  # the same command again finishes a rollback, and does not go further back
    release = _replaced_by(live, destination) if to_run is None else _left_by(to_run, destination)
    for file in release.files:
        path = release.folder / file.name
        if not path.is_file() or digest(path.read_bytes()) != file.digest:
            raise UsageError(f"The backup {path} is missing or damaged.", "Choose another run with --to.")
    return release


def restore(destination: Destination, release: Release) -> Publication:
    replaces = back_up(destination, release.files)
    change = whole_change(stage_again(destination, release))
    with staged.reopened(destination.db, release.folder):
        gate.remember_undone(destination.db)
    written = install(destination, release, replaces, destination.followers._replace(cache=False))
    dates.follow_rollback(destination.db)
    location = str(destination.web_root)
    return Publication("rolled-back", change, release.files, location, written=written, release_id=release.id)


def _replaced_by(live: Release | None, destination: Destination) -> Release:
    release = destination.releases.get(live.previous_id) if live else None
    if not release:
        raise UsageError("There is no earlier set of files to put back.", "`nightmap history` shows the runs.")
    return release


def _left_by(run_number: int, destination: Destination) -> Release:
    """A held run left the set that its approval published."""
    history = runs.all_runs(destination.db)
    publisher = next((run for run in history if run.release_id and run_number in (run.id, run.subject)), None)
    release = destination.releases.get(publisher.release_id) if publisher else None
    if not release:
        kept = ", ".join(str(release.run_id) for release in destination.releases.all() if release.run_id) or "none"
        raise UsageError(f"No files are kept from run {run_number}.", f"The runs with a backup are: {kept}.")
    return release
