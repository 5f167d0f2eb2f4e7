"""Stage, gate and publish a crawl, or put an earlier set back."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from crawler.config import Settings
from crawler.core.dates import epoch
from crawler.core.urls import Site, rfc3986
from crawler.errors import UsageError
from crawler.http import BlockingClient
from crawler.listing import merge
from crawler.publish import baseline, gate, robots_line
from crawler.publish.install import Installer
from crawler.publish.releases import File, Release, Releases, digest
from crawler.publish.staging import ENTRIES_FILE, Staging, staged_in
from crawler.publish.web_root import LocalFolder, WebRoot
from crawler.sitemap.stream import Kind
from crawler.store import runs
from crawler.store.db import BACKUPS, STAGED
from crawler.store.runs import Crawl


@dataclass
class Plan:
    """A staged set, and what the gate makes of it."""

    files: list[File]
    change: gate.Change
    reasons: list[str]
    warnings: list[str]
    was_wiped: bool


class Publisher:
    def __init__(self, db: sqlite3.Connection, settings: Settings, site: Site, folder: WebRoot) -> None:
        self.db = db
        self.settings = settings
        self.site = site
        self.folder = folder
        self.files_url = rfc3986(settings.files_url(site))
        self.staged = settings.state_dir / STAGED
        self._releases = Releases(db, settings.state_dir)
        self._installer = Installer(db, self._releases, folder, site.root)
        self._retired = self._installer.retired()
        self._followers = (settings.warm.after_publish, bool(settings.indexnow.key))

    def finish_pending(self) -> bool:
        """Complete a publish or rollback that was cut short, if there is one."""
        everything = self._releases.all()
        pending = next((release for release in everything if release.is_pending), None)
        if not pending:
            return False
        if not (pending.folder / ENTRIES_FILE).exists():
            self._read_entries(pending)
        self._installer.install(pending, self._releases.live(), *self._followers)
        self._retired = [name for name in self._retired if name not in self._installer.retired()]
        return True

    def plan(self, crawl: Crawl) -> Plan:
        db, settings, now = self.db, self.settings, max(time.time(), crawl.notes.clock_floor or 0)
        live, reasons, warnings = self._live_unless_overtaken(), list(crawl.notes.incomplete), []
        try:
            before = live.files if live else self._take_over(now)
        except baseline.NoAnswerError as error:
            before = []
            reasons.append(f"The store has no baseline and {error}, so there is no telling what this would replace.")
        baseline.carry_dates(db, self.site.origin)
        if live and live.run_id and (old_index := live.files[-1].name) != settings.sitemap.index:
            warnings.append(f"The old index {old_index} is no longer kept up. Delete it, and its line in robots.txt.")
        was_here = live and live.location == str(self.folder) and not settings.site.folder
        was_wiped = bool(live and was_here and not self.folder.read(live.files[-1].name))
        with self._staging() as staging:
            warnings += merge.stage(db, crawl, settings.sitemap, staging, now)
            staging.compare()
            merge.note_spoilt_news(db, crawl)
            by_name = {file.name: file for file in before}
            backup = live.folder if live else None
            files = staging.write_files(settings.sitemap, self.site.root, self.files_url, by_name, backup, now)
            change = gate.measure(db)
            reasons += gate.reasons_to_hold(db, change, settings.gate, self.site, crawl.id)
        if not settings.publish.replace_foreign and (foreign := self._installer.foreign(files)):
            reasons.append(
                f"It would replace {', '.join(foreign[:5])} in {self.folder}, which nightmap did not write for this "
                "site. A copy is kept if you approve. If each build writes that file, set publish.replace_foreign."
            )
        if not files:
            reasons.append("There is nothing to list.")
        return Plan(files, change, reasons, warnings, was_wiped)

    def publish(self, plan: Plan, crawl: Crawl, run_id: int) -> list[str]:
        """Return the names of the files that changed."""
        live = self._releases.live()
        # Where each build writes its own sitemap, that is not what a rollback should bring back.
        replaces = live if live and self.settings.publish.replace_foreign else self._installer.back_up(plan.files)
        if live and live.run_id and replaces and replaces.id == live.id and live.files == plan.files:
            release = live
            for path in self.staged.iterdir():
                path.replace(live.folder / path.name)
        else:
            release = self._releases.add(self.staged.replace(self._releases.new_folder()), plan.files, run_id, replaces)
        shutil.rmtree(self.staged, ignore_errors=True)
        changed = self._installer.install(release, replaces, *self._followers)
        # A page that is gone for good starts afresh if it comes back.
        self.db.execute(
            """DELETE FROM dates WHERE url_id IN (
                   SELECT url_id FROM visits WHERE crawl_id = ? AND reason IN ('client-error', 'redirect'))""",
            [crawl.id],
        )
        return changed

    def tidy(self) -> None:
        self._releases.prune(self.settings.publish.keep_backups)
        self._installer.delete_retired(self._retired)

    def announce(self) -> str | None:
        if not self.settings.publish.robots:
            return None
        with self.client() as client:
            is_build = str(self.settings.site.folder) == str(self.folder)
            return robots_line.announce(
                self.folder, client, self.site.root, self.files_url, self.settings.sitemap.index, is_build
            )

    def earlier_release(self, to_run: int | None) -> Release:
        everything, live = self._releases.all(), self._releases.live()
        if to_run is None:
            release = next((release for release in everything if live and release.id == live.previous_id), None)
            if not release:
                raise UsageError("There is no earlier set of files to put back.", "`nightmap history` shows the runs.")
        else:
            summaries = (run.summary for run in runs.all_runs(self.db) if to_run in (run.id, run.summary.get("run")))
            left_live = next(filter(None, (summary.get("release") for summary in summaries)), None)
            release = next((release for release in everything if release.id == left_live), None)
            if not release:
                kept = ", ".join(str(release.run_id) for release in everything if release.run_id) or "none"
                raise UsageError(f"No files are kept from run {to_run}.", f"The runs with a backup are: {kept}.")
        for file in release.files:
            if not (path := release.folder / file.name).is_file() or digest(path.read_bytes()) != file.digest:
                raise UsageError(f"The backup {path} is missing or damaged.", "Choose another run with --to.")
        return release

    def restore(self, release: Release) -> tuple[gate.Change, list[str]]:
        replaces = self._installer.back_up(release.files)
        change = self._read_entries(release)
        changed = self._installer.install(release, replaces, to_submit=self._followers[1])
        self.db.execute(
            """UPDATE dates SET lastmod = earlier_lastmod, fingerprint = earlier_fingerprint, earlier_fingerprint = NULL
               WHERE earlier_fingerprint IS NOT NULL AND EXISTS (
                   SELECT 1 FROM urls u JOIN published p ON p.loc = as_loc(u.url)
                   WHERE u.id = url_id AND p.lastmod IS earlier_lastmod AND p.lastmod IS NOT dates.lastmod)"""
        )
        return change, changed

    def live_release(self) -> Release | None:
        return self._releases.live()

    @contextmanager
    def client(self) -> Iterator[BlockingClient]:
        site = self.site
        with BlockingClient(self.settings.crawl, self.settings.as_site().url, site.root, [self.files_url]) as client:
            client.client.move_home(site.url)
            yield client

    @contextmanager
    def _staging(self) -> Iterator[Staging]:
        shutil.rmtree(self.staged, ignore_errors=True)
        self.staged.mkdir()
        try:
            with staged_in(self.db, self.staged) as staging:
                yield staging
        except BaseException:
            shutil.rmtree(self.staged, ignore_errors=True)  # on a full disk, this is room to record the failure in
            raise

    def _live_unless_overtaken(self) -> Release | None:
        """The last release, unless our files in the folder are truer: it went elsewhere, or they came later."""
        live, index = self._releases.live(), self.folder.read(self.settings.sitemap.index)
        named = baseline.parts_named(index, self.site.root)
        if not live or not index or not named or digest(index) == live.files[-1].digest:
            return live
        ours, theirs = (
            max(epoch(date) or 0 for date in dates) for dates in ([f.lastmod for f in live.files], named.values())
        )
        if live.location == str(self.folder) and theirs < ours:
            return live  # a deploy brought an old copy back
        self.db.execute("UPDATE releases SET is_live = 0")
        return None

    def _take_over(self, now: float) -> list[File]:
        with self.client() as client:
            public = baseline.over_http(client, self.files_url)
            is_here = baseline.parts_named(self.folder.read(self.settings.sitemap.index), self.site.root)
            read = (lambda name: self.folder.read(name) or public(name)) if is_here else public
            if files := baseline.take_over(self.db, read, self.settings, self.site.root, now):
                return files
        # The store and the live files may both be lost, and still the last backup says what was published.
        copies = self.settings.state_dir.glob(f"damaged-*/{BACKUPS}/*/{self.settings.sitemap.index}")
        if index := max(copies, key=lambda path: path.parent.stat().st_mtime, default=None):
            return baseline.take_over(self.db, LocalFolder(index.parent).read, self.settings, self.site.root, now)
        return []

    def _read_entries(self, release: Release) -> gate.Change:
        with staged_in(self.db, release.folder) as staging:
            for file in release.files:
                section, number = baseline.place_of(file.name, self.settings)
                found = baseline.entries_in((release.folder / file.name).read_bytes(), Kind.URLSET)
                staging.add_placed(
                    ((e.loc, section, baseline.clean_date(e.lastmod), "", bool(e.news)) for e in found), number
                )
            staging.compare()
            return gate.measure(self.db)
