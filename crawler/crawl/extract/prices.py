"""How sums of money are written."""

import re

_SIGNS = "$£€¥￥₹₽₩₺₴₪₫฿₱₦₸"
_COMMON_CODES = "usd|eur|gbp|chf|cad|aud|sek|pln"
_AFTER_A_SUM = r"円|元|원|zł|kč|,-|:-|руб|грн|лв|дин|บาท|تومان|ريال|درهم|دينار|جنيه|ر\.س|د\.إ|ج\.م"
_WORDS = "kr|lei|đ|ریال"
# In another case these are ordinary words, such as "try" and "ft".
_IN_THIS_CASE = (
    "Ft|Rp|Rs|RM|TL|AED|BGN|BRL|CNY|CZK|DKK|EGP|HUF|IDR|ILS|INR|JPY|KRW|MXN|NOK|NZD|RON|RSD|RUB|SAR|SGD|THB|TRY|UAH|VND"
)
_CURRENCY = rf"[{_SIGNS}]|(?<![^\W\d])(?:{_COMMON_CODES}|{_WORDS}|(?-i:{_IN_THIS_CASE}))(?![^\W\d])\.?"
_SUM = r"\d(?:[\d.,'’]| (?=\d{3}(?!\d))){0,20}"
_GAP = r"[ \u200e\u200f]{0,2}"  # a script that runs from right to left adds marks

_WAYS_TO_WRITE = (
    rf"(?:{_CURRENCY}){_GAP}{_SUM}",
    rf"{_SUM}(?:{_CURRENCY})\d+",  # 19€99
    rf"{_SUM}{_GAP}(?:(?:{_CURRENCY})(?!\.?\d)|{_AFTER_A_SUM})",  # in "Size 42 $200", the sign is not the size's
)
_SUM_OF_MONEY = re.compile("|".join(_WAYS_TO_WRITE), re.IGNORECASE)
_COMMON_CODE = re.compile(rf"\b(?:{_COMMON_CODES})\b", re.IGNORECASE)
# These two are far quicker, and rule out most lines.
_PART_IN_LOWER_CASE = re.compile(f"[{_SIGNS}]|{_COMMON_CODES}|{_WORDS}|{_AFTER_A_SUM}")
_PART_IN_THIS_CASE = re.compile(_IN_THIS_CASE)


def has_price(line: str) -> bool:
    if not _PART_IN_LOWER_CASE.search(line.lower()) and not _PART_IN_THIS_CASE.search(line):
        return False
    return bool(_SUM_OF_MONEY.search(line) or _COMMON_CODE.search(line))


def sums_of_money(line: str) -> list[range]:
    """The places in the line that each takes up."""
    return [range(*found.span()) for found in _SUM_OF_MONEY.finditer(line)]
