"""Phrases that change by themselves as time passes: relative dates, and counts of views, of stock and the like."""

import re
from functools import lru_cache

_NUMBER = r"\d[\d.,]{0,12}\s?[km]?"
_SOME = (
    r"(?:(?:about|over|almost|less than|more than|etwa|environ|il y a plus de) )?(?:\d{1,4} ?|[^\W\d]{1,8} (?:few )?)"
)
_UNIT = (
    r"(?:(?:sec|min|hour|hr|day|week|month|year|moment|sekund|stund|tag|woche|monat|jahr|heure|jour|semaine|mois|an|seg"
    r"|hora|d[ií]a|semana|mes|mês|año|or[ae]|giorn|settiman|uur|dag|weken|maand|jaar|timm|veck|månad|år|godz|dni|dzień"
    r"|tyg|tydz|mies|rok|lat|секунд|минут|час|д[не]|недел|месяц|год|лет)[^\W\d]{0,5}|[smhdwy]|mo)\b"
)
_BEFORE = "vor|il y a|hace|há"
_AFTER = "ago|fa|geleden|sedan|siden|temu|atrás|назад"
_DAYS = "yesterday|today|just now|gestern|heute|hier|aujourd.hui|ayer|hoy|ieri|oggi|gisteren|vandaag|вчера|сегодня"
_COUNTED = (
    "views?|hits?|reads?|likes?|shares?|visits?|visitors?|downloads?|comments?|replies|reply|aufrufe?|kommentare?"
    "|vues?|commentaires?|vistas?|visitas?|comentarios?|visualizzazioni|weergaven|wyświetleń|просмотр(?:а|ов)?"
)
_TICKING = re.compile(
    rf"\b(?:(?:{_BEFORE}) {_SOME}{_UNIT}|(?:{_SOME}{_UNIT},? ){{1,3}}(?:{_AFTER})\b"
    rf"|(?:{_DAYS})\b(?:,? (?:at )?\d\d?:\d\d(?: ?[ap]m)?)?"
    rf"|last (?:week|month|year)\b|(?:{_NUMBER}|no|one) ?(?:{_COUNTED})\b|(?:{_COUNTED}) ?[:(] ?{_NUMBER}\)?"
    rf"|viewed {_NUMBER} ?times?\b)"
    r"|\d{1,4} ?(?:秒|分钟|分|小时|時間|天|日|周|週間|个月|ヶ月|か月|年)前|\d{1,4} ?(?:초|분|시간|일|주|개월|년) 전",
    re.IGNORECASE,
)
# Far quicker than the pattern. Each phrase holds one of these or a letter beyond ASCII, and most blocks hold neither.
_HINT = re.compile(
    r"ago\b|today|yesterday|just now|last [wmy]|view|hits?\b|reads?\b|likes?\b|shares?\b|visit|download|omment|repl[iy]"
    r"|vor |il y|hace | fa\b|gestern|heute|hier\b|aujourd|ayer|hoy|ieri|oggi|geleden|gisteren|vandaag|sedan|siden|temu"
    r"|aufruf|vue|vista|comentario|visualizz|weergaven"
)
_LETTER_BEYOND_ASCII = re.compile(r"[^\x00-\x7f\W]")
_NAMED_FOR_STOCK = re.compile("stock|availab|inventory", re.IGNORECASE)
_STOCK = re.compile(
    r"in stock|stock ?:|\d (?:items? |units? |pcs )?(?:available|left|remaining)(?! ?\w)|auf lager|vorrätig"
    r"|\d (?:stück )?verfügbar|en stock|\d disponib|op voorraad|em estoque|w magazynie|i lager|på lager"
    r"|skladem|в наличии|在庫|库存"
)
_SHORTEST_STOCK_LINE = 4
_A_COUNT = re.compile(r"(?<![\w.,/-])[1-9]\d{0,4}(?![.,/-]?\d)")


def without_ticking(text: str) -> str:
    """`text` has single spaces. Each such phrase becomes the same sign, so "yesterday" equals "2 days ago"."""
    if _HINT.search(text.lower()) or (not text.isascii() and _LETTER_BEYOND_ASCII.search(text)):
        return _TICKING.sub("\x02", text)
    return text


def without_stock(text: str, slot_name: str) -> str:
    """For a short block. How many are left becomes a sign, but that none are left is news."""
    is_stock = _is_named_for_stock(slot_name) or (len(text) >= _SHORTEST_STOCK_LINE and _STOCK.search(text.lower()))
    return _A_COUNT.sub("\x02", text, count=1) if is_stock else text


@lru_cache(maxsize=4_096)
def _is_named_for_stock(slot_name: str) -> bool:
    return bool(_NAMED_FOR_STOCK.search(slot_name.rpartition(" ")[2]))
