"""Whether the audit's time keeps in step with a site whose pages each have 40 hreflang links."""

from collections.abc import Iterator

from benchmarks import crawlers, folders
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.sites import languages, nginx

PAGES = 20_000
CONCURRENCY = 8
TIME_OVER_A_TENTH = 12


def run(options: Options) -> Iterator[Row]:
    large = options.pages or PAGES
    small = max(large // 10, len(languages.LANGUAGES))
    seconds = {}
    for pages in (small, large):
        root = languages.folder_of(pages)
        with nginx.serve(root) as server, folders.scratch() as folder:
            staged = crawlers.nightmap_in_stages(server.url, CONCURRENCY, folder)
        staged.crawl.require(len(nginx.html_paths(root)))
        seconds[pages] = staged.cpu_seconds["auditing"]
        yield Row(f"Audit of {pages:,} pages, one run", f"{seconds[pages]:,.2f} s CPU")
    ratio = seconds[large] / seconds[small]
    target = f"{TIME_OVER_A_TENTH}× or less"
    yield Row(f"Time from {small:,} to {large:,}", f"{ratio:.1f}×", target, ratio <= TIME_OVER_A_TENTH)
