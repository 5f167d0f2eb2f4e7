"""What the imports say of a crawl's URLs. The views in views.sql hold the rules by which figures reach a page."""

from typing import NamedTuple

from crawler.core.urls import normal_form, target_of
from crawler.store.db import Store, insert, tuples
from crawler.store.spellings import id_sql


class SearchFigures(NamedTuple):
    clicks: int | None = None
    impressions: int | None = None
    position: float | None = None


class GooglebotVisits(NamedTuple):
    googlebot_hits: int | None = None
    googlebot_last: str | None = None  # a day


def search_figures(db: Store, crawl_id: int) -> dict[int, SearchFigures]:
    """By URL id. Nothing is known of a URL that is not among them."""
    sql = "SELECT url_id, clicks, impressions, position FROM search_figures WHERE crawl_id = ?"
    return {url_id: SearchFigures(*figures) for url_id, *figures in tuples(db, sql, [crawl_id])}


def most_clicked(db: Store, crawl_id: int, up_to: int) -> set[int]:
    sql = "SELECT url_id FROM search_figures WHERE crawl_id = ? AND clicks ORDER BY clicks DESC LIMIT ?"
    return {url_id for (url_id,) in tuples(db, sql, (crawl_id, up_to))}


def own_figures(db: Store, url: str) -> SearchFigures:
    """Of a URL of the site, whether or not a crawl met it."""
    sql = "SELECT clicks, impressions, round(position, 2) FROM search_pages WHERE target = ?"
    return SearchFigures(*tuples(db, sql, [target_of(normal_form(url))]).fetchone() or ())


def has_logs(db: Store) -> bool:
    return db.execute("SELECT 1 FROM log_days").fetchone() is not None


def googlebot_visits(db: Store, url: str) -> GooglebotVisits:
    """For a URL of the site."""
    sql = "SELECT coalesce(sum(hits), 0), max(day) FROM googlebot_requests WHERE target = ?"
    return GooglebotVisits._make(tuples(db, sql, [target_of(normal_form(url))]).fetchone())


def next_url(db: Store, crawl_id: int, url: str) -> str | None:
    """To which a URL redirects, or that it names as its canonical."""
    sql = f"SELECT url FROM hand_overs JOIN urls ON id = next_id WHERE crawl_id = ?1 AND url_id = {id_sql('?2')}"
    row = db.execute(sql, (crawl_id, url)).fetchone()
    return str(row[0]) if row else None


def refresh_of(db: Store, crawl_id: int, url: str) -> str | None:
    """Where a page sends its visitors at once, by a meta tag or a script."""
    sql = f"""SELECT refresh FROM visits JOIN facts ON id = facts_id
              WHERE crawl_id = ?1 AND url_id = {id_sql("?2")} AND status = 200"""
    row = db.execute(sql, (crawl_id, url)).fetchone()
    return row[0] if row else None


def lost_since(db: Store, since: float) -> list[str]:
    """The targets of the pages with clicks that publishes have taken out with no approval."""
    return [target for (target,) in tuples(db, "SELECT target FROM lost_clicks WHERE at > ?", [since])]


def remember_lost(db: Store, targets: list[str], now: float, forget_before: float) -> None:
    """Call it in the transaction of a publish."""
    insert(db, "INSERT OR REPLACE INTO lost_clicks", ((target, now) for target in targets))
    db.execute("DELETE FROM lost_clicks WHERE at <= ?", [forget_before])
