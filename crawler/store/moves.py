"""Give everything in the store the site's new address. Each URL keeps its id, and so its date, past and findings."""

from dataclasses import replace

from crawler.core.moves import Move
from crawler.core.records import to_json
from crawler.core.urls import folder_of, rfc3986, target_of
from crawler.store import hits, runs, search_console
from crawler.store.db import Store, transaction
from crawler.store.notes import notes_json
from crawler.store.runs import Crawl


def root_of(crawl: Crawl) -> str:
    return folder_of(crawl.public_url or crawl.url)


def home_crawl(db: Store) -> Crawl | None:
    """The crawl at whose address the store knows the site."""
    last_complete = db.execute("SELECT max(id) FROM crawls WHERE is_complete").fetchone()[0]
    return runs.last_published_crawl(db) or runs.get_crawl(db, last_complete)


def follow(db: Store, move: Move, tonight: Crawl) -> None:
    """Call it before tonight's crawl has met any URL."""
    crawl_ids = [row["id"] for row in db.execute("SELECT id FROM crawls WHERE id != ?", [tonight.id])]
    crawls = [crawl for crawl_id in crawl_ids if (crawl := runs.get_crawl(db, crawl_id))]
    db.create_function("swapped", 1, move.swapped, deterministic=True)
    # A crawl at the new address, made before the move was known of, took every page for another one.
    strays = [crawl.id for crawl in crawls if root_of(crawl) == move.new_root]
    _forget_findings_of(db, strays)
    for crawl_id in strays:
        runs.drop_crawl(db, crawl_id)
    with transaction(db):
        _rename_urls(db, move)
        _rename_in_texts(db)
        for crawl in crawls:
            if root_of(crawl) == move.old_root:
                _rename_crawl(db, crawl, move)
        if not move.keeps_paths:  # every link has changed, so nothing shows which pages were edited
            db.execute("UPDATE dates SET fingerprint = NULL")
            hits.move_folder(db, target_of(move.old_root), target_of(move.new_root))
            search_console.move_folder(db, target_of(move.old_root), target_of(move.new_root))


def _forget_findings_of(db: Store, crawl_ids: list[int]) -> None:
    among = "IN (SELECT value FROM json_each(?))"
    with transaction(db):
        db.execute(f"DELETE FROM findings WHERE since_crawl {among}", [to_json(crawl_ids)])
        db.execute(f"UPDATE findings SET until_crawl = NULL WHERE until_crawl {among}", [to_json(crawl_ids)])


def _rename_urls(db: Store, move: Move) -> None:
    old, new = move.prefixes
    # In two steps, since a name must be free before another row can take it. No URL starts with a space.
    db.execute("UPDATE urls SET url = ' ' || url WHERE instr(url, ?) = 1 OR instr(url, ?) = 1", (old, new))
    db.execute(
        """UPDATE urls SET url = iif(instr(url, :old) = 2, :new || substr(url, length(:old) + 2),
                                                           :old || substr(url, length(:new) + 2))
           WHERE instr(url, ' ') = 1""",
        {"old": old, "new": new},
    )
    db.execute(
        "UPDATE spellings SET normal = (SELECT as_normal(url) FROM urls WHERE id = url_id), other = swapped(other)"
    )
    for table in ("published", "unpublished", "losses", "undone"):
        db.execute(
            f"UPDATE OR REPLACE {table} SET loc = :new || substr(loc, length(:old) + 1) WHERE instr(loc, :old) = 1",
            {"old": rfc3986(old), "new": rfc3986(new)},
        )


def _rename_in_texts(db: Store) -> None:
    """The digests were taken of the old names, so no body that is read from now on may match them."""
    db.execute(
        """UPDATE facts
           SET digest = 0, canonical = swapped(canonical), refresh = swapped(refresh), detail = swapped(detail)"""
    )
    db.execute("UPDATE adopted_alternates SET alternates = swapped(alternates)")
    db.execute("UPDATE link_rows SET digest = NULL WHERE digest IS NOT NULL")
    db.execute("UPDATE visits SET note = swapped(note) WHERE note IS NOT NULL")
    db.execute("UPDATE OR IGNORE findings SET part = swapped(part), detail = swapped(detail)")


def _rename_crawl(db: Store, crawl: Crawl, move: Move) -> None:
    fetched_at = crawl.notes.moved_from or move.old_root
    notes = replace(crawl.notes, moved_from=None if fetched_at == move.new_root else fetched_at)
    column = "public_url" if crawl.public_url else "url"
    db.execute(
        f"UPDATE crawls SET {column} = ?, notes = ? WHERE id = ?",
        (move.new_root, notes_json(notes), crawl.id),
    )
