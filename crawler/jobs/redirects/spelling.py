"""The spellings of a path and query that a web server takes for one and the same."""

import re
from urllib.parse import quote, unquote_to_bytes

_PARTS_A_PATH = "/"
_PARTS_A_QUERY = "&=+"
_TO_MATCH = re.compile(r"(?:%[89A-F].)+|%..|[.+~]")


def server_form(target: str) -> str:
    """What they have in common: all is escaped but letters, digits, `-._~` and the signs that part it."""
    path, _, query = target.partition("#")[0].partition("?")
    path = _escaped(path, _PARTS_A_PATH)
    return f"{path}?{_escaped(query, _PARTS_A_QUERY)}" if query else path


def _escaped(text: str, parting: str) -> str:
    return re.sub(f"[^{parting}]+", lambda piece: quote(unquote_to_bytes(piece[0]), safe=""), text)


def pattern_of(form: str) -> str:
    """A PCRE pattern for the spellings of a `server_form`. It has no quote, space or other sign of a config file."""
    path, _, query = form.partition("?")
    pattern = _pattern(path, _PARTS_A_PATH + "?")
    return rf"{pattern}\?{_pattern(query, _PARTS_A_QUERY)}" if query else pattern


def _pattern(text: str, parting: str) -> str:
    def spellings(match: re.Match[str]) -> str:
        written = match[0]
        if written in ".+":
            return "\\" + written
        code = unquote_to_bytes(written)[0]
        if ord("!") <= code <= ord("~") and chr(code) not in parting + "#":
            return rf"(?i:\x{code:02X}|%{code:02X})"
        return written if written[1:].isdigit() else f"(?i:{written})"

    return _TO_MATCH.sub(spellings, text)
