"""What a session id in a URL looks like. `crawl/sessions.py` asks the site whether it is one."""

import re

SHORTEST_SESSION_ID = 16
# ASP.NET without cookies: /(S(lit3py55t21z5v55vlm25s55))/page.aspx
SESSION_SEGMENT = re.compile(r"/\((?:[A-Z]\([\w-]+\))*S\([a-z0-5]{24}\)(?:[A-Z]\([\w-]+\))*\)(?=/)")

# Not `sesskey` or `session_token`: such a parameter shows that a link acts, and so has to stay.
_NAME = re.compile(r"s|zenid|[\w.-]*(?:sid|sess(?:ion)?(?:[_-]?id)?)", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONG_RUN = re.compile(f"[A-Za-z0-9]{{{SHORTEST_SESSION_ID},}}")


def is_session_name(name: str) -> bool:
    return len(name) < 50 and _NAME.fullmatch(name) is not None


def looks_random(value: str) -> bool:
    """Unlike a number, a word or a slug."""
    if _UUID.fullmatch(value):
        return True
    return any(not run.isdigit() and not run.isalpha() for run in _LONG_RUN.findall(value))
