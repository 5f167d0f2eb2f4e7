"""Fetch what was published as a search engine would, to catch a wrong web root or a stale CDN."""

from crawler.core.summary import Summary
from crawler.publish import robots_line
from crawler.publish.baseline import content_digest
from crawler.publish.job import Publisher
from crawler.sitemap.stream import MAX_READ_BYTES


def verify(publisher: Publisher, summary: Summary, expects_line: bool) -> None:
    release, faults = publisher.live_release(), []
    assert release and summary.index_url
    with publisher.client() as client:
        for file in release.files:  # all of them: one that was stale last night may be still
            answer = client.get(url := publisher.files_url + file.name, max_bytes=MAX_READ_BYTES)
            if not answer.ok:
                faults.append(f"{url} gives {answer.describe()}")
            elif content_digest(answer.body) != file.content:
                faults.append(f"{url} is not the file that was published")
        if expects_line:
            answer = client.get(url := f"{publisher.site.origin}/{robots_line.NAME}", max_bytes=MAX_READ_BYTES)
            if not answer.ok or not robots_line.names_sitemap(answer.body, summary.index_url):
                faults.append(f"{url} lacks the Sitemap line" if answer.ok else f"{url} gives {answer.describe()}")
    summary.is_verified = not faults
    if faults:
        more = f", and {len(faults) - 4:,} more" * (len(faults) > 4)
        summary.warn_loudly(
            f"The site does not serve what was published: {'; '.join(faults[-4:])}{more}. "
            f"Check that {publisher.folder} is what {publisher.files_url} serves, and purge any CDN."
        )
