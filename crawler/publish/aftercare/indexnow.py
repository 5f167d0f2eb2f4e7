"""Tell IndexNow's search engines what was added, changed or removed. What is not accepted waits for the next run."""

import json

from crawler.config import Settings
from crawler.core.urls import Site, host_of, target_of
from crawler.errors import UsageError
from crawler.http import Answer, BlockingClient, Request
from crawler.publish.destination import Destination
from crawler.store import outbox
from crawler.store.runs import Crawl

MAX_BATCH = 10_000

_ACCEPTED = (200, 202)
_KEY_REFUSED = (403, 422)
_MEANINGS = {
    400: "it found the request malformed",
    403: "it could not confirm the key; check that {key_url} serves it",
    422: "the URLs do not belong to the host or the key",
    429: "it wants fewer requests",
}


def check_key_location(settings: Settings, site: Site) -> None:
    """A key file vouches only for the URLs of its own host, in its folder and below."""
    folder = settings.files_url(site)
    is_same_host = host_of(folder).removeprefix("www.") == host_of(site.root).removeprefix("www.")
    covers_site = is_same_host and target_of(site.root).startswith(target_of(folder))
    if settings.indexnow.key and not covers_site:
        raise UsageError(
            f"indexnow.key: its file would be served from {folder}, and so would not cover the pages of {site.root}.",
            f"Set publish.dir to the folder that is served at {site.root} and remove publish.url, or remove the key.",
        )


def submit(destination: Destination, crawl: Crawl) -> tuple[int, str | None]:
    """Return how many URLs were accepted, and what went wrong with the rest."""
    db, settings = destination.db, destination.settings
    key = settings.indexnow.key or ""
    _publish_key(destination, key)
    if not crawl.notes.incomplete:  # only a complete run shows that a URL which left is gone
        outbox.confirm_removals(db, crawl.id)
    submitted, problem, last_url = 0, None, ""
    # The client is made for the endpoint, so that the site's password cannot go there.
    with BlockingClient(settings.crawl.without_credentials(), settings.indexnow.endpoint) as http:
        while not problem and (urls := outbox.to_submit(db, last_url, MAX_BATCH)):
            answer, last_url = _post(http, destination, key, urls), urls[-1]
            if answer.status in _ACCEPTED:
                submitted += len(urls)
                outbox.mark_submitted(db, urls)
            elif answer.status in _KEY_REFUSED and not destination.site.on_origin(last_url):
                outbox.mark_submitted(db, urls)  # a host that the site has left may never serve the key again
            else:
                problem = _refusal(answer, destination)
    outbox.drop_done(db)
    return submitted, problem


def _publish_key(destination: Destination, key: str) -> None:
    name, web_root = f"{key}.txt", destination.web_root
    if web_root.read(name) != key.encode():
        web_root.prepare(name, key.encode())
        web_root.commit(name)


def _post(http: BlockingClient, destination: Destination, key: str, urls: list[str]) -> Answer:
    batch = {"host": host_of(urls[0]), "key": key, "urlList": urls}
    site = destination.site
    if site.on_origin(urls[0]) and destination.files_url != f"{site.origin}/":
        batch["keyLocation"] = f"{destination.files_url}{key}.txt"
    headers = {"Content-Type": "application/json; charset=utf-8"}
    endpoint = destination.settings.indexnow.endpoint
    return http.run(
        http.client.fetch(Request(endpoint, method="POST", headers=headers, body=json.dumps(batch).encode()))
    )


def _refusal(answer: Answer, destination: Destination) -> str:
    why = answer.describe()
    if meaning := _MEANINGS.get(answer.status):
        why += ": " + meaning.format(key_url=f"{destination.files_url}<key>.txt")
    waiting = outbox.count_to_submit(destination.db)
    return f"IndexNow did not accept the URLs ({why}). {waiting:,} wait for the next run."
