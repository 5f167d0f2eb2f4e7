"""The size of the store when every page repeats a large menu, after one night and after the next."""

from collections.abc import Iterator

from benchmarks import crawlers, folders
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.sites import menus, nginx

PAGES = 2_000
CONCURRENCY = 8
BYTES_PER_PAGE = 2_000
VISIT_BYTES = 250  # each night records how each URL answered


def run(options: Options) -> Iterator[Row]:
    pages = options.pages or PAGES
    for layout in menus.LAYOUTS:
        first, second = (size / pages for size in store_sizes(layout, pages))
        yield size_row(f"A menu of {menus.MENU_LINKS} links {layout.name}, {pages:,} pages", first, BYTES_PER_PAGE)
        yield size_row("What the next night adds", second - first, VISIT_BYTES)


def store_sizes(layout: menus.Layout, pages: int) -> Iterator[int]:
    """After each of two nights."""
    with folders.scratch() as root, folders.scratch() as folder, nginx.serve(root) as server:
        for night in range(2):
            if night == 0 or layout.changes_each_night:
                menus.write(layout, pages, night, root)
            crawlers.nightmap(server.url, CONCURRENCY, folder).require(pages)
            yield crawlers.store_bytes(folder)


def size_row(measure: str, page_bytes: float, under_bytes: int) -> Row:
    return Row(measure, f"{page_bytes:,.0f} bytes a page", f"under {under_bytes:,}", page_bytes < under_bytes)
