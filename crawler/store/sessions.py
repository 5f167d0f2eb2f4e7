"""The pages whose links carried what looked like a session id."""

from collections import defaultdict

from crawler.core.records import from_json, to_json
from crawler.core.sessions import is_session_name
from crawler.store.db import Store, tuples

_MAX_NAMES = 10
_SETS_OF_A_NAME = 1_000


def pages_by_parameter(db: Store, crawl_id: int, up_to: int) -> dict[str, list[str]]:
    """For each such parameter that was dropped, some of those pages, the shallowest first."""
    set_ids: dict[str, list[int]] = defaultdict(list)
    for set_id, extras in tuples(db, """SELECT id, extras FROM linksets WHERE instr(extras, '"?') ORDER BY id DESC"""):
        dropped = {extra[1:].partition("#")[0] for extra in from_json(extras) if extra.startswith("?")}
        for name in filter(is_session_name, {name for names in dropped for name in names.split(",")}):
            if len(set_ids[name]) < _SETS_OF_A_NAME:
                set_ids[name].append(set_id)
    sql = """WITH sets AS (SELECT value FROM json_each(?))
             SELECT url FROM visits CROSS JOIN facts f ON f.id = facts_id CROSS JOIN urls u ON u.id = url_id
             WHERE crawl_id = ? AND role = 'page' AND status = 200 AND (links_id IN sets OR menu_id IN sets)
             ORDER BY depth IS NULL, depth, url LIMIT ?"""
    return {
        name: [url for (url,) in tuples(db, sql, (to_json(set_ids[name]), crawl_id, up_to))]
        for name in sorted(set_ids)[:_MAX_NAMES]
    }
