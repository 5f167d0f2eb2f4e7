"""Fetch what was published as a search engine would, to catch a wrong web root or a stale CDN."""

from collections.abc import Iterator

from crawler.core.robots import ROBOTS_FILE
from crawler.publish.aftercare import robots_line
from crawler.publish.destination import Destination
from crawler.publish.job import Publication
from crawler.publish.read_back import content_digest
from crawler.sitemap.stream import MAX_READ_BYTES

_SHOWN = 4  # the last ones, since the index and robots.txt come last


def fault(destination: Destination, publication: Publication, expects_line: bool) -> str | None:
    differences = list(_differences(destination, publication, expects_line))
    if not differences:
        return None
    more = f", and {len(differences) - _SHOWN:,} more" if len(differences) > _SHOWN else ""
    return (
        f"The site does not serve what was published: {'; '.join(differences[-_SHOWN:])}{more}. "
        f"Check that {destination.web_root} is what {destination.files_url} serves, and purge any CDN."
    )


def _differences(destination: Destination, publication: Publication, expects_line: bool) -> Iterator[str]:
    with destination.client() as http:
        for file in publication.files:  # all of them: one that was stale last night may be still
            url = destination.files_url + file.name
            answer = http.get(url, max_bytes=MAX_READ_BYTES)
            if not answer.ok:
                yield f"{url} gives {answer.describe()}"
            elif content_digest(answer.body) != file.content:
                yield f"{url} is not the file that was published"
        if expects_line and publication.index_url:
            url = f"{destination.site.origin}/{ROBOTS_FILE}"
            answer = http.get(url, max_bytes=MAX_READ_BYTES)
            if not answer.ok:
                yield f"{url} gives {answer.describe()}"
            elif not robots_line.names_sitemap(answer.body, publication.index_url):
                yield f"{url} lacks the Sitemap line"
