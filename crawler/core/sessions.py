"""What a session id or a click id in a URL looks like. `crawl/sessions.py` asks the site about doubtful ones."""

import re

SHORTEST_SESSION_ID = 16
# ASP.NET without cookies: /(S(lit3py55t21z5v55vlm25s55))/page.aspx
SESSION_SEGMENT = re.compile(r"/\((?:[A-Z]\([\w-]+\))*S\([A-Za-z0-9]{24}\)(?:[A-Z]\([\w-]+\))*\)(?=/)")

# These tell one visitor or click from another. They never name a page, whatever their values.
TRACKER_NAME = re.compile(
    r"_ga(_\w+)?|_gl|_gac|srsltid|gclid|gclsrc|gad_(source|campaignid)|[gw]braid|dclid|fbclid|msclkid|ysclid|yclid|"
    r"ttclid|twclid|igshid|li_fat_id|rdt_cid|sccid|epik|irclickid|cjevent|mc_[ce]id|mkt_tok|_hsenc|_hsmi|__hs(tc|sc|fp)|"
    r"hsctatracking|_kx|ef_id|s_kwcid|adobe_mc|pk_vid|_openstat",
    re.IGNORECASE,
)
_CERTAIN_SESSION_NAME = re.compile(r"cfid|cftoken|aspsessionid[a-z]{8}", re.IGNORECASE)  # ColdFusion's may be numbers

# Not `sesskey` or `session_token`: such a parameter shows that a link acts, and so has to stay.
_NAME = re.compile(r"s|zenid|[\w.-]*(?:sid|sess(?:ion)?(?:[_-]?id)?)", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONG_RUN = re.compile(f"[A-Za-z0-9]{{{SHORTEST_SESSION_ID},}}")


def is_session_name(name: str) -> bool:
    return len(name) < 50 and _NAME.fullmatch(name) is not None


def names_a_visitor(name: str) -> bool:
    return bool(TRACKER_NAME.fullmatch(name) or _CERTAIN_SESSION_NAME.fullmatch(name))


def looks_random(value: str) -> bool:
    """Unlike a number, a word or a slug."""
    if _UUID.fullmatch(value):
        return True
    return any(not run.isdigit() and not run.isalpha() for run in _LONG_RUN.findall(value))
