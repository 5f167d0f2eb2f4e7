"""Whose files a publish would replace, and at which address they list the site."""

from crawler.core.moves import Move, is_or_was_at
from crawler.publish.baseline import LiveSet
from crawler.publish.destination import Destination
from crawler.publish.install import foreign_files
from crawler.publish.read_back import move_since, root_written_for
from crawler.publish.web_root import LocalFolder
from crawler.store.releases import File
from crawler.store.runs import Crawl

_FILES_NAMED = 5


def reasons_not_to_replace(destination: Destination, live: LiveSet, files: list[File]) -> list[str]:
    """publish.replace_foreign is for what a build writes, and so never covers files of nightmap's."""
    web_root = destination.web_root
    foreign = foreign_files(destination, files)
    roots = [root_written_for(web_root.read(name)) for name in foreign]
    if live.adoption and live.adoption.sitemap.is_replaced:  # it may be only at the public address
        roots.append(live.adoption.sitemap.written_for)
    other_root = next((root for root in roots if root and not is_or_was_at(destination.site, root)), None)
    if other_root:
        return [
            f"It would replace the sitemap that nightmap wrote for {other_root}. If the site has moved from there, "
            f'set site.previous_url = "{other_root}" and run again. An approval would lose the dates, and compare no '
            "URL. If that is another site, give each its own publish.dir."
        ]
    if foreign and not destination.settings.publish.replace_foreign:
        return [
            f"It would replace {', '.join(foreign[:_FILES_NAMED])} in {web_root}, which nightmap did not write for "
            "this site. A copy is kept if you approve. If each build writes that file, set publish.replace_foreign."
        ]
    return []


def move_of_sitemap(destination: Destination, live: LiveSet) -> Move | None:
    """The move that a publish would make public. The store follows one earlier, even in an audit or a dry run."""
    if live.release:
        index = LocalFolder(live.release.folder).read(live.release.index.name)
    else:
        index = destination.web_root.read(destination.settings.sitemap.index)
    return move_since(index, destination.site)


def reasons_not_to_move(move: Move | None, crawl: Crawl) -> list[str]:
    status = crawl.notes.temporary_redirect
    if not move or not status:
        return []
    return [
        f"Every URL would move from {move.old_root} to {move.new_root}, but the redirect that leads there is "
        f"temporary (HTTP {status}). If the site has moved for good, make it a 301, or change site.url."
    ]


def announcement(move: Move) -> str:
    return f"Every URL in the sitemap is now at {move.new_root}, and no longer at {move.old_root}."
