"""What is wrong with a single value. Each check gives the end of a sentence, or None."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial

from crawler.core.dates import DAY_SECONDS, as_datetime
from crawler.structured import requirements
from crawler.structured.vocabulary import PREFIX

_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]*)?|\.[0-9]+")
_SHARE = re.compile(rf"({_NUMBER.pattern})\s*(?:%|/\s*({_NUMBER.pattern}))")  # a rating such as 60% or 6/10
_YEAR_OR_MONTH = re.compile(r"[0-9]{4}(?:-(?:0[1-9]|1[0-2]))?")
_WORST_RATING, _BEST_RATING = 1.0, 5.0  # unless the node says otherwise
_LAST_ZONE_SECONDS = DAY_SECONDS // 2  # a time with no zone has surely passed once it has passed there
# ISO 4217, with the codes that were withdrawn in the last few years.
_CURRENCY_CODES = """
AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BOV BRL BSD BTN BWP BYN BZD CAD CDF CHE CHF
CHW CLF CLP CNY COP COU CRC CUC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD
HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL
MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD
RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SLL SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD
USN UYI UYU UYW UZS VED VES VND VUV WST XAF XAG XAU XCD XCG XDR XOF XPD XPF XPT YER ZAR ZMW ZWG ZWL
"""
_CURRENCIES = frozenset(_CURRENCY_CODES.split())


def number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) else None


@lru_cache(maxsize=256)
def over_at(text: str) -> float | None:
    """When a date has passed everywhere, in seconds since 1970. None unless it names a day."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        seconds = as_datetime(moment).timestamp()
        if len(text) <= len("2024-01-31"):
            seconds += DAY_SECONDS
        return seconds if moment.tzinfo else seconds + _LAST_ZONE_SECONDS
    return None


@lru_cache(maxsize=256)
def rating_fault(text: str, worst: str, best: str) -> str | None:
    """`worst` and `best` are empty where the node states none."""
    value = number(text.removeprefix("-"))
    if value is not None:
        lowest = _bound(worst, _WORST_RATING)
        highest = _bound(best, _BEST_RATING)
        return None if lowest <= float(text) <= highest else f"is outside {lowest:g} to {highest:g}"
    if share := _SHARE.fullmatch(text):
        return None if float(share[1]) <= float(share[2] or 100) else "is more than the whole"
    return "is not a number with a decimal point"


def _bound(text: str, default: float) -> float:
    return default if number(text.removeprefix("-")) is None else float(text)


def _price_fault(text: str) -> str | None:
    return None if _NUMBER.fullmatch(text) else "is not a plain number such as 19.99"


def _currency_fault(text: str) -> str | None:
    return None if text.upper() in _CURRENCIES else "is not a currency code such as EUR"


def _date_fault(text: str) -> str | None:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return None if _YEAR_OR_MONTH.fullmatch(text) else "is not a date such as 2027-01-31"
    return None


def _member_fault(members: list[str], text: str) -> str | None:
    return None if PREFIX.sub("", text) in members else f"is not one of {', '.join(members)}"


CHECKS: dict[str, Callable[[str], str | None]] = {
    **dict.fromkeys(requirements.PRICES.split(), _price_fault),
    **dict.fromkeys(requirements.CURRENCIES.split(), _currency_fault),
    **dict.fromkeys(requirements.DATES.split(), _date_fault),
    **{name: partial(_member_fault, members.split()) for name, members in requirements.ENUMERATIONS.items()},
}
