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
# Plain words, since _KEY_WORDS is made from them.
_BEFORE = "vor|il y a|hace|há"
_AFTER = "ago|fa|geleden|sedan|siden|temu|atrás|назад"
_DAYS = "yesterday|today|just now|gestern|heute|hier|ayer|hoy|ieri|oggi|gisteren|vandaag|вчера|сегодня"
_COUNTED = (
    "view|views|hit|hits|read|reads|like|likes|share|shares|visit|visits|visitor|visitors|download|downloads|comment"
    "|comments|reply|replies|aufruf|aufrufe|kommentar|kommentare|vue|vues|commentaire|commentaires|vista|vistas|visita"
    "|visitas|comentario|comentarios|visualizzazioni|weergaven|wyświetleń|просмотр|просмотра|просмотров"
)
_TICKING = re.compile(
    rf"\b(?:(?:{_BEFORE}) {_SOME}{_UNIT}|(?:{_SOME}{_UNIT},? ){{1,3}}(?:{_AFTER})\b"
    rf"|(?:{_DAYS}|aujourd\Whui)\b(?:,? (?:at )?\d\d?:\d\d(?: ?[ap]m)?)?"
    rf"|last (?:week|month|year)\b|(?:{_NUMBER}|no|one) ?(?:{_COUNTED})\b|(?:{_COUNTED}) ?[:(] ?{_NUMBER}\)?"
    rf"|viewed {_NUMBER} ?times?\b)"
    r"|\d{1,4} ?(?:秒|分钟|分|小时|時間|天|日|周|週間|个月|ヶ月|か月|年)前|\d{1,4} ?(?:초|분|시간|일|주|개월|년) 전",
    re.IGNORECASE,
)
# Each phrase holds one of these words, or 前 or 전. To look for them is far quicker than the pattern.
_JOINED_TO_COUNTED = ("", "k", "m", "no", "one")  # as in "12kviews"
_TIME_WORDS = frozenset(
    {*(phrase.split()[0] for phrase in f"{_BEFORE}|{_AFTER}|{_DAYS}".split("|")), "aujourd", "last", "viewed"}
)
_KEY_WORDS = _TIME_WORDS | {start + counted for start in _JOINED_TO_COUNTED for counted in _COUNTED.split("|")}
_ASCII_KEY_WORDS = frozenset(word.encode() for word in _KEY_WORDS)
_LOWER_CASE_OR_SPACE = b"".join(bytes([code]).lower() if bytes([code]).isalpha() else b" " for code in range(256))
_WORD = re.compile(r"[^\W\d_]+")
_A_NUMBER = re.compile(r"\d|\b(?:no|one)")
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
    return _TICKING.sub("\x02", text) if _may_tick(text) else text


def _may_tick(text: str) -> bool:
    if text.isascii():
        if _ASCII_KEY_WORDS.isdisjoint(text.encode().translate(_LOWER_CASE_OR_SPACE).split()):
            return False
    elif "前" in text or "전" in text:
        return True
    lowered = text.lower()
    key_words = _KEY_WORDS.intersection(_WORD.findall(lowered))
    return bool(key_words and (key_words & _TIME_WORDS or _A_NUMBER.search(lowered)))


def without_stock(text: str, slot_name: str) -> str:
    """For a short block. How many are left becomes a sign, but that none are left is news."""
    is_stock = _is_named_for_stock(slot_name) or (len(text) >= _SHORTEST_STOCK_LINE and _STOCK.search(text.lower()))
    return _A_COUNT.sub("\x02", text, count=1) if is_stock else text


@lru_cache(maxsize=4_096)
def _is_named_for_stock(slot_name: str) -> bool:
    return bool(_NAMED_FOR_STOCK.search(slot_name.rpartition(" ")[2]))
