"""The rows of the store, and the closed sets of values in them."""

import hashlib
from enum import IntEnum, StrEnum
from typing import Final, Literal, NamedTuple, TypedDict

import orjson

SKETCH_BINS = 128  # in `Facts.sketch`, of four bits each


class Role(StrEnum):
    PAGE = "page"
    RESOURCE = "resource"
    EXTERNAL = "external"


class RunKind(StrEnum):
    RUN = "run"
    AUDIT = "audit"
    PUBLISH = "publish"
    ROLLBACK = "rollback"


class CrawlKind(StrEnum):
    """A crawl is resumed only by the command that began it."""

    RUN = "run"
    AUDIT = "audit"
    LIST = "list"  # `audit --urls`
    CHECK = "check"  # `validate --check-urls`


class Lane(IntEnum):
    BODY = 0  # pages, and the site's own scripts and style sheets
    CHECK = 1  # status checks on the site's origin
    OUTSIDE = 2  # status checks elsewhere


class Reason(StrEnum):
    """Why a URL is not in the sitemap: the stored word, and how it is said."""

    text: str

    def __new__(cls, value: str, text: str = "") -> "Reason":
        member = str.__new__(cls, value)
        member._value_, member.text = value, text
        return member

    REDIRECT = "redirect", "redirects"
    CLIENT_ERROR = "client-error", "answers with an error"
    SERVER_ERROR = "server-error", "fails for now"
    NO_RESPONSE = "no-response", "gives no answer"
    CHALLENGE = "bot-challenge", "is behind a bot challenge"
    NOT_HTML = "not-html", "is neither HTML nor PDF"
    EMPTY = "empty", "has an empty body"
    TOO_LARGE = "too-large", "is larger than crawl.max_page_bytes"
    UNPARSABLE = "unparsable", "cannot be parsed"
    SOFT_404 = "soft-404", "shows what the site shows for any URL that it does not have"
    ERROR_PAGE = "error-page", "answers 200 with an error or with nothing, and so fails for now"
    NOINDEX = "noindex", "is marked noindex"
    META_REFRESH = "meta-refresh", "is an instant refresh, by a meta tag or a header"
    SCRIPT_REDIRECT = "script-redirect", "is sent elsewhere by a script"
    NOT_RENDERED = "not-rendered", "could not be rendered"
    CANONICALISED = "canonicalised", "names another URL as its canonical"
    DUPLICATE_INDEX = "duplicate-index", "is a listed page under a second name"
    GOOGLEBOT = "blocked-for-googlebot", "is blocked for Googlebot by robots.txt"
    ROBOTS = "blocked-by-robots", "is blocked by robots.txt"
    CRAWL_EXCLUDED = "crawl-excluded", "matches crawl.exclude"
    ACTION = "action-link", "may change the site, so it is not requested unless crawl.allow_actions matches it"
    SITEMAP_EXCLUDED = "sitemap-excluded", "matches sitemap.exclude"
    ORPHAN = "orphan", "has no link leading to it from the start page"
    PAGINATION = "pagination", "is a later page of a list"
    DATE_ARCHIVE = "date-archive", "is an archive by date"
    ATTACHMENT = "attachment", "only shows an attached file"
    COMMENT_PAGE = "comment-page", "is a page of another page's comments"
    SEARCH_RESULTS = "search-results", "shows the results of a search, or a list that is filtered or sorted"
    UTILITY_VIEW = "utility-view", "is a form, a basket, or another view of a page"
    SAMPLED_OUT = "sampled-out", "was not requested, since the other URLs of its shape are all noindex or log-in forms"
    NOFOLLOW = "nofollow", "is linked only with nofollow"
    RANDOM_TARGET = "random-target", "is reached only through a redirect to a random page"
    TOO_DEEP = "too-deep", "is too many clicks from the start"
    TOO_MANY_REDIRECTS = "too-many-redirects", "is at the end of too many redirects"
    TRAP = "crawl-trap", "is one of endless variants of a page"
    LIMIT = "max-pages", "came after crawl.max_pages was met"
    OVER_BUDGET = "over-budget", "waits for a request, since the night's crawl.budget was spent"
    URL_TOO_LONG = "url-too-long", "has a URL of over 2,047 characters"
    REPEATED_SEGMENT = "repeated-segment", "repeats its own path or a page above it, as relative links do without end"
    CDN_PATH = "cdn-cgi", "belongs to the CDN"
    MALFORMED = "malformed-url", "is not a valid URL"
    PRIVATE_ADDRESS = "private-address", "is at a private address"
    NOT_CHECKED = "not-checked", "was not checked"
    RESOURCE = "resource", "is a resource, not a page"
    EXTERNAL = "external", "is outside the site"


TEMPORARY = (Reason.SERVER_ERROR, Reason.NO_RESPONSE, Reason.CHALLENGE, Reason.NOT_RENDERED, Reason.ERROR_PAGE)
FAILED = (Reason.CLIENT_ERROR, Reason.SERVER_ERROR, Reason.NO_RESPONSE)  # by the answer alone
FAILING_SQL = str((*map(str, TEMPORARY),))  # for `reason IN`
# What a crawl can prove against a URL.
NOT_INDEXABLE = (
    Reason.REDIRECT, Reason.CLIENT_ERROR, Reason.EMPTY, Reason.NOINDEX, Reason.META_REFRESH, Reason.CANONICALISED,
    Reason.SCRIPT_REDIRECT, Reason.ROBOTS, Reason.GOOGLEBOT, Reason.SOFT_404,
)  # fmt: skip
# Pages that may be indexed, and are listed only if sitemap.always_list says so.
PAGE_KINDS = (
    Reason.PAGINATION, Reason.DATE_ARCHIVE, Reason.ATTACHMENT, Reason.COMMENT_PAGE, Reason.SEARCH_RESULTS,
    Reason.UTILITY_VIEW,
)  # fmt: skip
# What keeps a URL out although a source gives it.
UNFIT = (*NOT_INDEXABLE, Reason.DUPLICATE_INDEX)
UNFIT_SQL = str((*map(str, UNFIT),))


class Shift(StrEnum):
    """How a URL differs from the live set, as the gate sees it."""

    ADDED = "added"
    GONE = "gone"  # deleted, or moved to a listed page
    UNINDEXABLE = "unindexable"
    FAILING = "failing"
    DROPPED = "dropped"  # for any other cause


class SpotCheck(NamedTuple):
    """What a request showed of a URL that the crawl did not come to."""

    loc: str
    reason: str | None  # None if it may be indexed
    status: int
    target: str | None  # of a redirect


class Certificate(NamedTuple):
    starts_at: float
    ends_at: float


class OtherForm(NamedTuple):
    """The site's address under the other scheme, or with or without `www.`, which has been seen to redirect."""

    url: str
    fault: str | None  # what it does now instead


# Flags and letters are plain constants: they are tested for every page and link, where an enum costs ten times more.
class Directive:
    NOINDEX: Final = 1
    NOFOLLOW: Final = 2
    NOIMAGEINDEX: Final = 4
    INDEX: Final = 8  # said outright
    FOLLOW: Final = 16
    PRESENT: Final = 32  # there was a directive, for any robot
    EXPIRES: Final = 64  # `unavailable_after` names a time that is still to come
    EXPIRED: Final = 128  # it names a time that has passed, which sets NOINDEX too


class Flag:
    COMPRESSED: Final = 1
    HSTS: Final = 2
    NOT_MODIFIED: Final = 4
    NOFOLLOW: Final = 8  # its links were not followed
    HTML: Final = 16
    IN_SITEMAP: Final = 64  # one that the site served when it was crawled
    FROM_SOURCE: Final = 128
    FROM_CLICKS: Final = 16384  # only a URL of Search Console's led to it
    FROM_LOG: Final = 32768  # only a URL in an access log did
    FROM_TRAFFIC: Final = FROM_CLICKS | FROM_LOG
    RENDERED: Final = 256
    INCONCLUSIVE: Final = 32  # a status check that proves neither that the URL works nor that it is broken
    NOISE: Final = 512  # it differs from its earlier self, but by no edit of its own
    UNSTEADY: Final = 1024  # a redirect whose target changes from one request to the next
    CARRIED: Final = 2048  # it was not requested, and this is what an earlier crawl found
    READ_OTHERWISE: Final = 4096  # it was carried over from a crawl with other code or settings
    OWED: Final = 8192  # it was carried over, though there were signs that it has changed
    UNSHOWN: Final = 65536  # it was already on none of the site's lists when it was last requested


class Trait:
    """What is asked of every page's facts, and so is kept outside their JSON."""

    SHELL: Final = 1  # nothing to read without JavaScript
    RENDERED: Final = 2  # the facts are those of the page after its scripts ran
    SCRIPT_REDIRECT: Final = 4  # `Facts.refresh` is where a script sent it
    CANONICAL: Final = 8  # it names a valid canonical: `Facts.canonical`, or else itself
    SITEMAP_EXTRAS: Final = 16  # its detail has images or hreflang
    LOGIN: Final = 32  # it has a password field
    LOGOUT: Final = 64  # it offers to log out; noted only in a crawl with credentials
    APP_SHELL: Final = 128  # a shell by its own word: it has an empty mount point, or asks for JavaScript
    STREAMED: Final = 256  # its content came after a placeholder
    TEASERS: Final = 512  # it has entries that stand for other pages
    ATTACHMENT: Final = 1024  # it exists to show one uploaded file
    TEXT_FIELD: Final = 2048  # it has a form in which to write at length
    STAMPED: Final = 4096  # `Facts.modified` is from a line of plain text, which may give the date of a build


class LinkKind:
    LINK: Final = "a"
    NOFOLLOW: Final = "n"
    FRAME: Final = "f"
    FORM: Final = "g"
    CANONICAL: Final = "c"
    HREFLANG: Final = "h"
    PAGINATION: Final = "p"
    REFRESH: Final = "r"
    IN_SCRIPT: Final = "j"
    IMAGE: Final = "i"
    SCRIPT: Final = "s"
    STYLE: Final = "y"
    MEDIA: Final = "m"
    MALFORMED: Final = "x"
    ACTION: Final = "d"  # its element says that it acts

    RESOURCES: Final = IMAGE + SCRIPT + STYLE + MEDIA
    _ALWAYS_FOLLOWED: Final = FRAME + CANONICAL + HREFLANG + REFRESH + SCRIPT

    @classmethod
    def followed(cls, page_is_nofollow: bool, follow_nofollow: bool) -> str:
        """The kinds of link on a page whose targets are fetched and read."""
        if page_is_nofollow and not follow_nofollow:
            return cls._ALWAYS_FOLLOWED
        links = cls.LINK + cls.FORM + cls.PAGINATION + cls.IN_SCRIPT
        return cls._ALWAYS_FOLLOWED + links + cls.NOFOLLOW * follow_nofollow


KIND_NAMES = {kind: name.lower() for name, kind in vars(LinkKind).items() if name.isupper() and len(kind) == 1}


class ImageLacks:
    ALT: Final = "A"
    TITLE: Final = "T"
    SIZE: Final = "S"


# URL, kind, anchor or alt text, and extra. A link's extra is "?" and the names of the parameters dropped from it, then
# "#" and its fragment, each only if there is one. An image's is its ImageLacks letters.
Link = tuple[str, str, str, str]


# loc, lastmod, changefreq, priority, the XML of its extensions, and the time of its news
SourceItem = tuple[str, str | None, str | None, float | None, str, float | None]


class CanonicalPlace(StrEnum):
    """Where a page names a canonical. Read back from JSON it is a plain string, so compare it with `==`."""

    HEADER = "header"
    HEAD = "head"
    BODY = "body"  # where search engines disregard it


class RawHtml(TypedDict, total=False):
    """How a rendered page's HTML differed before its scripts ran, and what they did."""

    words: int  # only if it was an empty shell
    title: str
    canonical: str
    noindex: bool
    links: tuple[int, str]  # how many internal ones it lacked, and one of them
    redirect: str
    errors: list[str]
    doubts: int  # how many things went wrong, harmless or not


# Of an owner's field: its text, None if the page lacks it, or False if it could not be read.
FieldValue = str | Literal[False] | None


class StructuredData(TypedDict, total=False):
    """The judgement of a page's JSON-LD and microdata. The markup itself is not kept."""

    types: list[str]  # of its items, and of the other nodes at the top level
    rich_types: list[str]  # those behind a rich result, as the requirements name them
    eligible: list[str]  # the rich results whose requirements it meets
    missing: list[str]  # the paths of required properties
    advised: list[str]  # and of recommended ones
    wrong: list[str]  # a path, its value and the fault
    unknown: list[str]  # types
    retired: list[str]
    first_end: tuple[float, str]  # when the first offer, job or event is over, and what says so
    is_too_large: bool  # and so it was not judged


class Detail(TypedDict, total=False):
    """Facts that few pages have, or that only the audit reads. A key is absent where there is nothing to say."""

    titles: int  # how many, if more than one
    descriptions: int
    levels: str  # the levels of every h1 and of the main content's other headings: "1223"
    headings: list[str]  # the text of the first few below h1
    canonicals: list[tuple[str, str | None, CanonicalPlace]]  # as written, unless in full; resolved, if valid; where
    hreflang: list[tuple[str, str]]
    images: list[str]  # in the main content
    ids: list[int]  # CRC-32 of each fragment that the page answers to, sorted
    id_pieces: list[int]  # in the store: the pieces that hold those of `ids` that other pages have too
    refresh: tuple[float, str | None]
    lang: str
    viewport: bool
    open_graph: bool
    bad_json_ld: str
    structured: StructuredData
    fields: dict[str, FieldValue]  # by OwnField.key, for those that cover the page
    expiry_times: list[float]  # that `unavailable_after` names
    ignored_robots: str  # a meta tag that restricts robots in a way that they do not read
    insecure_forms: list[str]
    embeds: bool  # a frame, a video or the like in the main content
    server_message: str  # these three quote the visible text
    template_code: str
    lorem_ipsum: str
    scripted_links: list[str]  # a few of the URLs to which only a script leads
    terms: str  # core.terms; only in a crawl that is made to find successors
    raw: RawHtml


class Facts(NamedTuple):
    digest: int
    fingerprint: int
    text_hash: int
    robots: int = 0
    canonical: str | None = None
    refresh: str | None = None
    modified: str | None = None
    title: str | None = None
    description: str | None = None
    h1: str | None = None
    words: int = 0
    sketch: bytes | None = None
    detail: str = "{}"
    traits: int = 0
    blocks: bytes | None = None  # see core.blocks; None for a file
    entries: bytes | None = None  # see core.blocks.pack_entries; None without teasers


class Unreadable(NamedTuple):
    """Why a body gave no facts."""

    why: str
    needed_status: int | None = None  # of a request that the page needed in order to render


class Visit(NamedTuple):
    url_id: int
    role: str
    depth: int | None
    via_id: int | None
    reason: str | None = None
    note: str | None = None
    status: int | None = None
    fetched_at: float | None = None
    millis: int | None = None
    attempts: int | None = None
    content_type: str | None = None
    size: int | None = None
    flags: int = 0
    robots: int = 0
    redirect_id: int | None = None
    facts_id: int | None = None
    good_at: float | None = None
    full_at: float | None = None
    etag: str | None = None
    link_header: str | None = None
    header_date: float | None = None
    left_out: str | None = None
    needed_status: int | None = None
    shown_facts_id: int | None = None
    failing_since: float | None = None
    body_digest: int | None = None
    expires_at: float | None = None


def digest64(*pieces: bytes) -> int:
    """A hash that fits an SQLite integer."""
    return int.from_bytes(hashlib.sha256(b"\0".join(pieces)).digest()[:8], signed=True)


def to_json(value: object) -> str:
    return orjson.dumps(value).decode()


from_json = orjson.loads
