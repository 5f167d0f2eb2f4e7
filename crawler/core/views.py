"""URLs that show a page's comments, its source or a print of it, and those for logging in, searching and paying."""

import re
from urllib.parse import parse_qsl, unquote

from crawler.core.urls import origin_of, same_url, target_of

_COMMENTS_IN_PATH = re.compile(r"(?<=/)(?:comment-page-|comments?/page[/-])\d+/?$")
_COMMENTS_PARAMETER = re.compile(r"(?:cpage|comments?[-_]?page|replytocom)=\d+")
_VIEW_PARAMETER = re.compile(
    r"(?:action|do|veaction|task|mode)=(?:edit\w*|history|revisions|info|raw|diff|backlink|source|print\w*|login|register"
    r"|lostpassword)|(?:print|printable|printview|print_page)(?:=(?:1|yes|true|print|pdf))?|(?:format|view|output|layout"
    r"|display|template)=print\w*|tmpl=component|redirect=no|oldid=\d+|diff=\w+",
    re.IGNORECASE,
)
_VIEW_IN_PATH = re.compile(
    r"(?<=/)(?:print|printable|printpdf|edit|drucken|imprimer)(?:/|$)|[._-]print(?=\.\w+$|/?$)", re.I
)
_TOOL_OF_A_PAGE = re.compile(r"(https?://[^/]+/(?:[^/:?]+/)*)([^/:?]+:[^/?]+/)([^?]+)")
_LOG_IN = re.compile(
    r"(?:.*[:_.-])?(?:wp|user|customer|account)?(?:log[-_]?[io]n|sign[-_]?(?:in|up)|register|createaccount|anmelden"
    r"|connexion|inloggen|iniciar-sesion|accedi|my-account|auth)(?:\.\w+)?",
    re.IGNORECASE,
)
_LOST_PASSWORD = re.compile(
    r"(?:lost|forgot(?:ten)?|reset)[-_]?password|password[-_]?(?:reset|recovery)", re.IGNORECASE
)
_WAY_BACK = re.compile(
    r"[\w-]*(?:back|return|redirect|next|continue|destination|goto|from|referr?er)[\w-]*=(?:/|%2F|https?(?::|%3A))[^&]*",
    re.IGNORECASE,
)
_SEARCH_PARAMETER = re.compile(r"s|q|k|query|term|terms|keys|keywords?|search\w*|suche", re.IGNORECASE)
_SEARCH_WORD = re.compile(
    r"search|results? for|such(?:e|ergebnis)|recherch|b[uú]s[cq]|ricerca|zoek|pesquis|szuka|sök|søg"
    r"|поиск|搜索|検索|검색",
    re.I,
)

_BASKET = re.compile(
    r"(?:shopping|view|my)?[-_]?(?:cart|basket|bag)|check-?out|wish-?list|warenkorb|kasse|panier|carrito|cesta|carrello"
    r"|carrinho|winkelwagen|winkelmand|koszyk|kosik|varukorg|kurv|handlekurv|ostoskori|sepet|korzina",
    re.IGNORECASE,
)
_SEARCH_PAGE = re.compile(r"search|suchen?|recherche|buscar|busqueda|busca|cerca|ricerca|zoeken|szukaj|haku", re.I)
_WRITING = re.compile(r"add|new|create|reply|(?:add|new|write)[-_](?:a[-_])?(?:review|comment|topic|question)", re.I)


def page_of_comments(url: str) -> str | None:
    """The page whose comments this URL shows."""
    if "omment" not in url and "cpage" not in url and "replytocom" not in url:
        return None
    path, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and not _COMMENTS_PARAMETER.fullmatch(pair)]
    page = _COMMENTS_IN_PATH.sub("", path) + (f"?{'&'.join(kept)}" if kept else "")
    return page if page != url else None


def is_own_comment_page(canonical: str, url: str) -> bool:
    page = page_of_comments(canonical)
    return page is not None and same_url(page.rstrip("/"), url.rstrip("/"))


def has_view_parameter(url: str) -> bool:
    return any(map(_VIEW_PARAMETER.fullmatch, url.partition("?")[2].split("&")))


def pages_of_view(url: str) -> list[str]:
    """The URLs of which this one may be a print or an edit view, going by its path."""
    target = target_of(url)
    page = _VIEW_IN_PATH.sub("", target, count=1)
    if page == target:
        return []
    return [origin_of(url) + spelling for spelling in dict.fromkeys((page, page.rstrip("/") or "/"))]


def is_named_for_logging_in(url: str, has_password_field: bool) -> bool:
    names = _names_in(url)
    if has_password_field:
        return any(map(_LOG_IN.fullmatch, names))
    return bool(_LOST_PASSWORD.fullmatch(names[0]))


def is_for_logging_in(url: str, has_password_field: bool) -> bool:
    """A form that is told only which page to go back to is one, whatever its language calls it."""
    if is_named_for_logging_in(url, has_password_field):
        return True
    return has_password_field and _WAY_BACK.fullmatch(url.partition("?")[2]) is not None


def is_named_a_basket(url: str) -> bool:
    return any(_BASKET.fullmatch(name.partition(".")[0]) for name in _names_in(url))


def is_named_for_searching(url: str) -> bool:
    return any(map(_SEARCH_PAGE.fullmatch, _names_in(url)))


def is_named_for_writing(url: str) -> bool:
    """As /tea/reviews/add/ is. At the top of a site, such a name is more likely an article's."""
    return target_of(url).rstrip("/").count("/") > 1 and bool(_WRITING.fullmatch(_names_in(url)[0]))


def is_named_a_view(url: str) -> bool:
    """Whether its URL alone says that it is for replying, editing, printing, logging in or paying."""
    is_view = page_of_comments(url) is not None or has_view_parameter(url) or bool(pages_of_view(url))
    return is_view or is_named_for_logging_in(url, has_password_field=True) or is_named_a_basket(url)


def page_of_tool(url: str) -> str | None:
    """The page that a wiki's tool would be about: /wiki/Moth for /wiki/Special:WhatLinksHere/Moth."""
    match = _TOOL_OF_A_PAGE.fullmatch(url)
    return match[1] + match[3] if match else None


def tool_of(url: str) -> str:
    """A tool's URL, less the page that it is about."""
    return _TOOL_OF_A_PAGE.sub(r"\1\2", url)


def _names_in(url: str) -> list[str]:
    """The last segment of its path, and then that of each value in its query."""
    path, _, query = target_of(url).partition("?")
    return [unquote(path).rstrip("/").rpartition("/")[2], *(value.rpartition("/")[2] for _, value in parse_qsl(query))]


def shows_search_results(url: str, name: str) -> bool:
    """`name` is the page's title and heading. A parameter alone proves nothing: `?q=about` was once a page's path."""
    path, _, query = target_of(url).partition("?")
    if any(_SEARCH_PARAMETER.fullmatch(parameter) for parameter, _ in parse_qsl(query)):
        return bool(_SEARCH_WORD.search(path) or _SEARCH_WORD.search(name))
    folder, _, term = unquote(path).rstrip("/").rpartition("/")
    words = re.split(r"[\s+_-]+", term.lower())
    is_echoed = bool(term) and all(word in name.lower() for word in words)
    return folder.endswith("/search") and is_echoed and bool(re.search("results?|searched", name, re.IGNORECASE))
