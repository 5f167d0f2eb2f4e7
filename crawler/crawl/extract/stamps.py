"""Lines such as "Last modified: 2026/12/01 11:48 by anna", in which a page states its date in plain text."""

import re
from datetime import date, datetime
from functools import lru_cache

from crawler.core.dates import w3c

_YEAR = re.compile(r"(?:19|20)\d\d")  # far quicker than the rest, and most text has none
_SAYS_CHANGED = re.compile(
    r"\b(?:last (?:modif|updat|edit|chang|revis|review)|(?:modified|updated|edited|revised)(?: on| at|:)|stand:"
    r"|zuletzt|letzte (?:änd|aktual|bearb)|aktualisiert|geändert|derni[eè]re (?:modif|mise)|mise? à jour|modifiée? le"
    r"|[uú]ltima (?:modif|actual|atual|edi|vez)|ultimo aggiorn|ultima volta|actualizad|atualizad|aggiornat|laatst"
    r"|bijgewerkt|ostatni[ao] (?:zmi|aktual|modyf|edyt)|senast (?:uppdat|ändr|redig)|sid?st (?:op|ændr|endr)|viimeksi"
    r"|päivitetty|poslední (?:úprava|změna|aktual)|последн\w+ (?:измен|обновл|раз)|обновлено)"
    r"|^\W*updated\b|最終更新|更新日|最后(?:更改|更新|修改|编辑)"
    r"|最後(?:更新|修改|編輯)|마지막(?:으로)? (?:수정|편집|업데이트)",
    re.IGNORECASE,
)
_NAMED_AS_A_STAMP = re.compile(r"last[-_]?(?:mod|updat|edit)|modified|updated|docinfo|revision-date", re.IGNORECASE)
_MONTH_STARTS = (
    "jan|jän|ene|gen|sty|янв|tammi",
    "feb|f[eé]v|lut|фев|helmi",
    "mar|mär|maa|mrt|мар",
    "apr|a[bv]r|kwi|апр|huhti",
    "ma[yij]|mag|mei|ма[йя]|touko",
    "jun|juin|giu|cze|июн|kesä",
    "jul|juil|lug|lip|июл|heinä",
    "aug|ao[uû]|ago|sie|авг|elo",
    "se[pt]|wrz|сен|syys",
    "o[ckt]t|out|paź|окт|loka",
    "nov|lis|ноя|marras",
    "d[eé][cz]|des|dic|gru|дек|joulu",
)
_MONTH = r"(?P<month>[^\W\d]{3,12})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_WHOLE_YEAR = r"(?P<year>(?:19|20)\d\d)"
# 01/02/2024 may be either month, so it is no date here.
_DATES = [
    re.compile(rf"(?<!\d){form}(?!\d)")
    for form in (
        rf"{_WHOLE_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)",
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_WHOLE_YEAR}",
        rf"{_DAY} (?:de |of )?{_MONTH},? (?:de )?{_WHOLE_YEAR}",
        rf"\b{_MONTH} {_DAY},? {_WHOLE_YEAR}",
    )
]
_SLASHED_DATE = re.compile(r"\d\d?[/-]\d\d?[/-](?:19|20)\d\d")
_CLOCK = re.compile(r"\D{1,12}([01]?\d|2[0-3]):([0-5]\d)")
_MOST_CHARACTERS_TO_THE_DATE = 40


def is_stamp(line: str, slot_name: str) -> bool:
    """Whether a short block says when its page last changed."""
    if not _YEAR.search(line) or not _is_introduced(line, slot_name):
        return False
    return _first_date(line) is not None or _SLASHED_DATE.search(line) is not None


def date_in_stamp(line: str) -> str | None:
    return _date_after_its_words(line) or _first_date(line)


@lru_cache(maxsize=256)  # most sites have one footer
def date_in_footer(text: str) -> str | None:
    return _date_after_its_words(" ".join(text.split())) if _YEAR.search(text) else None


def _is_introduced(line: str, slot_name: str) -> bool:
    return bool(_SAYS_CHANGED.search(line) or _NAMED_AS_A_STAMP.search(slot_name.rpartition(" ")[2]))


def _date_after_its_words(text: str) -> str | None:
    for words in _SAYS_CHANGED.finditer(text):
        if found := _first_date(text[words.end() :], within=_MOST_CHARACTERS_TO_THE_DATE):
            return found
    return None


def _first_date(text: str, within: int = 200) -> str | None:
    """With its time of day, if it has one, though in a zone that it does not state."""
    matches = [match for form in _DATES if (match := form.search(text[: 2 * within])) and match.start() <= within]
    for match in sorted(matches, key=lambda match: match.start()):
        try:
            day = date(int(match["year"]), _month_number(match["month"]), int(match["day"]))
        except ValueError:
            continue
        clock = _CLOCK.match(text, match.end())
        return w3c(datetime(day.year, day.month, day.day, int(clock[1]), int(clock[2])) if clock else day)
    return None


def _month_number(month: str) -> int:
    """0 for a word that is none. Of two names that start alike, the longer start tells."""
    if month.isdigit():
        return int(month)
    starts = [(re.match(start, month.lower()), number) for number, start in enumerate(_MONTH_STARTS, 1)]
    return max(((found.end(), number) for found, number in starts if found), default=(0, 0))[1]
