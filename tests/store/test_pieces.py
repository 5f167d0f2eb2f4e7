"""A run of links that repeats is stored once, and reads as if each page had its own."""

import pytest

from crawler.store import pieces
from crawler.store.db import opened
from tests.support.job import Job

PAGES = 50
LAYOUTS = {
    "div": "<div><ul>{menu}</ul></div><main>{content}</main>",
    "no main": "<div><ul>{menu}</ul></div>{content}",
    "own link": '<nav><a href="/login?t={token}" rel="nofollow">In</a><ul>{menu}</ul></nav><main>{content}</main>',
}


def fill(site, layout, night=0, label="Thème"):
    paths = ["/", *(f"/p{number}" for number in range(1, PAGES))]
    others = '<li><a href="/gone">"Gone"</a></li><li><a href="/p1#nowhere">Top</a><a href="/p9#i/p3">Item</a></li>'
    for number, path in enumerate(paths):
        menu = "".join(f'<li id="i{target}"><a href="{target}">{label} {target}</a></li>' for target in paths) + others
        news = "It was edited since." if night and number == 5 else ""
        content = f'<h1>Page {number}</h1><p>{f"word{number} " * 30}{news}</p><a href="/p2">More than {number}</a>'
        body = layout.format(menu=menu, content=content, token=f"{night}x{number}")
        site.pages[path] = f'<meta charset="utf-8"><title>Page {number}</title>{body}'


def blocks_and_entries(job):
    sql = f"""SELECT {pieces.blocks_sql("f")}, {pieces.blocks_sql("f", "entries")}
              FROM visits JOIN facts f ON f.id = facts_id JOIN urls u ON u.id = url_id ORDER BY crawl_id, url"""
    with opened(job.state) as db:
        return list(map(tuple, db.execute(sql)))


def results(job):
    return {
        "links": job.query("SELECT * FROM links ORDER BY 1, 2, 3, 4"),
        "pages": job.query(
            "SELECT url, depth, reason, edit FROM visits JOIN urls ON id = url_id ORDER BY crawl_id, url"
        ),
        "blocks": blocks_and_entries(job),
        "findings": sorted((one["rule"], one["url"], one["detail"]) for one in job.report()["findings"]),
    }


def stored_links(job):
    sql = "SELECT sum(length(kinds)) FROM (SELECT kinds FROM link_rows UNION ALL SELECT kinds FROM link_pieces)"
    return job.query(sql)[0][0]


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_sharing_saves_room_and_changes_no_result(site, tmp_path, monkeypatch, layout):
    shared, whole = (Job(tmp_path / name, site.url).set(crawl__concurrency=1) for name in ("shared", "whole"))
    for night in range(2):
        fill(site, layout, night)
        shared.run(expect=None)
        with monkeypatch.context() as patch:
            patch.setattr(pieces, "_FEWEST_TO_CUT", 1_000)
            whole.run(expect=None)
    assert results(shared) == results(whole)
    assert stored_links(shared) < stored_links(whole) / 5


def test_pieces_leave_with_the_last_page_that_had_them(site, job):
    job.set(site__keep_runs=2)
    for label in ("First", "Second", "Third", "Fourth"):
        fill(site, LAYOUTS["no main"], label=label)
        job.run(expect=None, force=True)
    named = """SELECT DISTINCT value FROM (SELECT blocks AS ids FROM facts UNION ALL SELECT entries FROM facts
               UNION ALL SELECT json_extract(detail, '$.id_pieces') FROM facts),
               json_each(iif(typeof(ids) = 'text', ids, NULL)) ORDER BY 1"""
    assert job.query("SELECT id FROM block_pieces") == job.query(named) != []
    # Only the first pages of a crawl hold the menu themselves, in any column.
    large = "SELECT count(*) FROM facts WHERE length(detail) + length(blocks) + length(entries) > 500"
    assert job.query(large)[0][0] < PAGES / 5
    assert job.query("SELECT count(*) FROM link_pieces WHERE instr(anchors, 'First')") == [(0,)]
    assert job.query("SELECT count(*) FROM links WHERE anchor LIKE 'Fourth %'") == [(PAGES * PAGES,)]
