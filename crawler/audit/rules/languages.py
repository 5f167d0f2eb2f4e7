import re
from collections.abc import Iterator

from crawler.audit.facts import Page
from crawler.audit.rule import ERROR, NOTICE, WARNING, content_rule
from crawler.audit.rules.canonicals import is_unfit
from crawler.store.records import Reason

_ISO_639_1 = """
aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en eo es
et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu ja jv ka kg ki kj
kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv
ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti
tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""
_ISO_3166_1 = """
ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bl bm bn bo bq br bs bt bv bw by bz ca cc cd
cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee eg eh er es et fi fj fk fm fo fr ga gb gd ge gf
gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu id ie il im in io iq ir is it je jm jo jp ke kg kh ki km kn
kp kr kw ky kz la lb lc li lk lr ls lt lu lv ly ma mc md me mf mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx my mz na
nc ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk pl pm pn pr ps pt pw py qa re ro rs ru rw sa sb sc sd se sg sh si
sj sk sl sm sn so sr ss st sv sx sy sz tc td tf tg th tj tk tl tm tn to tr tt tv tw tz ua ug um us uy uz va vc ve vg vi
vn vu wf ws ye yt za zm zw
"""
_LANGUAGES, _REGIONS = frozenset(_ISO_639_1.split()), frozenset(_ISO_3166_1.split())
_CODE = re.compile(r"([a-z]{2})(?:-[a-z]{4})?(?:-([a-z]{2}))?")


def _is_valid(code: str) -> bool:
    match = _CODE.fullmatch(code)
    return bool(match and match[1] in _LANGUAGES and (not match[2] or match[2] in _REGIONS)) or code == "x-default"


def _alternates(page: Page) -> Iterator[Page]:
    urls = dict.fromkeys(url for _, url in page.detail["hreflang"] if url != page.url)
    return filter(None, map(page.site.page, urls))


@content_rule(ERROR)
def hreflang_invalid_code(page: Page, _: float) -> str | None:
    """Invalid hreflang code.

    Why: Google ignores that version, and may show visitors the wrong language.
    Fix: Use a two-letter language, with an optional script and country: en, en-GB, zh-Hant. Not en-UK, nor en_GB.
    """
    if "hreflang" not in page.detail:
        return None
    return ", ".join(code for code, _ in page.detail["hreflang"] if not _is_valid(code.lower())) or None


@content_rule(WARNING)
def hreflang_no_return(page: Page, _: float) -> str | None:
    """Language version that does not link back.

    Why: A pair that does not name each other is ignored.
    Fix: List the same set of versions on every one of them.
    """
    if "hreflang" not in page.detail:
        return None
    silent = (
        other.url
        for other in _alternates(page)
        if other.is_content and all(url != page.url for _, url in other.detail.get("hreflang", ()))
    )
    return ", ".join(silent) or None


@content_rule(WARNING)
def hreflang_no_self(page: Page, _: float) -> str | None:
    """Page missing from its own hreflang set.

    Why: Google expects each version to list itself as well as the others.
    Fix: Add a link with the page's own language and URL.
    """
    return "" if "hreflang" in page.detail and all(url != page.url for _, url in page.detail["hreflang"]) else None


@content_rule(ERROR)
def hreflang_target_not_indexable(page: Page, _: float) -> str | None:
    """Language version that cannot be indexed.

    Why: It cannot be shown in place of this page, so the pairing is lost.
    Fix: Name each version's final, canonical URL.
    """
    if "hreflang" not in page.detail:
        return None
    unfit = (other for other in _alternates(page) if is_unfit(other) or other.reason == Reason.CANONICALISED)
    return "; ".join(f"{other.url} {other.state}" for other in unfit) or None


@content_rule(WARNING)
def hreflang_conflict(page: Page, _: float) -> str | None:
    """One language, two URLs.

    Why: Search engines cannot tell which version is meant.
    Fix: Name one URL for each code.
    """
    if "hreflang" not in page.detail:
        return None
    first: dict[str, str] = {}
    for code, url in page.detail["hreflang"]:
        if first.setdefault(code.lower(), url) != url:
            return f"{code} is both {first[code.lower()]} and {url}"
    return None


@content_rule(NOTICE)
def hreflang_no_default(page: Page, _: float) -> str | None:
    """No x-default version.

    Why: Visitors whose language is not listed get whichever version a search engine picks.
    Fix: Add hreflang="x-default" for the version, or the language chooser, that they should see.
    """
    if "hreflang" not in page.detail:
        return None
    return None if any(code.lower() == "x-default" for code, _ in page.detail["hreflang"]) else ""
