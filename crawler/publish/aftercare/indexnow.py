"""Tell IndexNow's search engines what was added, changed or removed. What is not accepted waits for the next run."""

import json
import sqlite3

from crawler.core.records import FAILING_SQL
from crawler.core.summary import Summary
from crawler.core.urls import host_of, origin_of
from crawler.http import Answer, BlockingClient, Request
from crawler.publish.job import Publisher
from crawler.publish.staging import IF_GONE, SUBMIT
from crawler.store.db import transaction, tuples
from crawler.store.runs import Crawl

MAX_BATCH = 10_000

_MEANINGS = {
    400: "it found the request malformed",
    403: "it could not confirm the key; check that {key_url} serves it",
    422: "the URLs do not belong to the host or the key",
    429: "it wants fewer requests",
}


def submit(publisher: Publisher, crawl: Crawl, summary: Summary) -> None:
    db, settings, site = publisher.db, publisher.settings, publisher.site
    key = settings.indexnow.key or ""
    if publisher.folder.read(name := f"{key}.txt") != key.encode():
        publisher.folder.prepare(name, key.encode())
        publisher.folder.commit(name)
    _confirm_removals(db, crawl)
    # The client is made for the endpoint, so that the site's password cannot go there.
    crawl_settings = settings.crawl.without_credentials()
    with BlockingClient(crawl_settings, settings.indexnow.endpoint) as http:
        after = ""
        while first := db.execute(
            "SELECT min(loc) FROM outbox WHERE to_submit = ? AND loc > ?", (SUBMIT, after)
        ).fetchone()[0]:
            origin = origin_of(first)
            last = f"{origin}/\x7f"
            sql = "SELECT loc FROM outbox WHERE to_submit = ? AND loc BETWEEN ? AND ? ORDER BY loc LIMIT ?"
            urls = [loc for (loc,) in tuples(db, sql, (SUBMIT, first, last, MAX_BATCH))]
            batch = {"host": host_of(first), "key": key, "urlList": urls}
            if origin == site.origin and publisher.files_url != f"{origin}/":
                batch["keyLocation"] = publisher.files_url + name
            answer, after = _post(http, settings.indexnow.endpoint, batch), urls[-1]
            is_accepted = answer.status in (200, 202)
            summary.submitted += len(urls) * is_accepted
            # A host that the site has left may never serve the key again, so its refusal is final.
            if is_accepted or (origin != site.origin and answer.status in (403, 422)):
                db.execute(
                    "UPDATE outbox SET to_submit = 0 WHERE to_submit = ? AND loc BETWEEN ? AND ?",
                    (SUBMIT, first, after),
                )
                continue
            meaning = _MEANINGS.get(answer.status, "").format(key_url=f"{publisher.files_url}<key>.txt")
            waiting = db.execute("SELECT count(*) FROM outbox WHERE to_submit = ?", [SUBMIT]).fetchone()[0]
            told = answer.describe() + f": {meaning}" * bool(meaning)
            summary.warn_loudly(f"IndexNow did not accept the URLs ({told}). {waiting:,} wait for the next run.")
            break
    db.execute("DELETE FROM outbox WHERE NOT to_warm AND NOT to_submit")


def _confirm_removals(db: sqlite3.Connection, crawl: Crawl) -> None:
    """A URL that left the sitemap is gone only once a complete run has it neither listed nor failing for now."""
    if crawl.notes.incomplete or not db.execute("SELECT 1 FROM outbox WHERE to_submit = ?", [IF_GONE]).fetchone():
        return
    with transaction(db):
        db.execute(
            f"""UPDATE outbox SET to_submit = ? WHERE to_submit = ? AND loc NOT IN (
                    SELECT as_loc(url) FROM visits JOIN urls ON id = url_id
                    WHERE crawl_id = ? AND reason IN {FAILING_SQL})""",
            (SUBMIT, IF_GONE, crawl.id),
        )


def _post(http: BlockingClient, endpoint: str, batch: object) -> Answer:
    headers = {"Content-Type": "application/json; charset=utf-8"}
    return http.run(
        http.client.fetch(Request(endpoint, method="POST", headers=headers, body=json.dumps(batch).encode()))
    )
