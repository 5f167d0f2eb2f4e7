"""Which file an image or a frame shows once its lazy loader has run, and whether that is content."""

import re
from collections.abc import Mapping

Attributes = Mapping[str, str | None]

# Where lazy loaders keep the real address, while `src` holds a placeholder or a small preview.
_LAZY_SOURCES = (
    "data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-lazy-load", "data-echo",
    "data-original-src", "data-orig-src", "data-cfsrc", "data-ezsrc", "data-opt-src", "data-breeze", "data-lazysrc",
    "data-actualsrc", "data-litespeed-src", "data-pagespeed-lazy-src", "data-wpfc-original-src",
    "data-flickity-lazyload", "data-splide-lazy", "nitro-lazy-src", "lazy-src",
)  # fmt: skip
_SRCSETS = ("data-srcset", "data-lazy-srcset", "data-original-set", "nitro-lazy-srcset", "srcset")
_has_no_lazy_source = frozenset(_LAZY_SOURCES).isdisjoint
_has_no_srcset = frozenset(_SRCSETS).isdisjoint

_MAX_SRCSET_LENGTH = 20_000
_CANDIDATE = re.compile(r"[\s,]*+(\S+?)(?:,+(?:\s|$)|\s+([0-9]*)[^,]*|$)")
# {width}, <%= id %>, [[id]], __WIDTH__, %WIDTH%, and printf's %s, %1$s and %d. %d0 is an escape.
_TEMPLATE = re.compile(
    r"\{|<%|\[\[|__[A-Z][A-Z_]{0,30}__|%(?:7[Bb]|(?![A-F]{2})[A-Z_]{2,30}%|s|[0-9]\$|d(?![0-9A-Fa-f]))"
)
_WIDTH_FIELD = re.compile(r"\{width\}|%7Bwidth%7D", re.IGNORECASE)
_PLACEHOLDER_NAMES = (
    "blank", "spacer", "pixel", "transparent", "placeholder", "loading", "loader", "spinner", "lazy", "lazyload", "1x1",
)  # fmt: skip
_IMAGE_FILE = re.compile(r"[^\s?]+\.(?:jpe?g|png|gif|webp|avif|svg)(?:\?\S*)?", re.IGNORECASE)
_PHOTO_FILE = re.compile(r"\.(?:jpe?g|webp|avif)\b", re.IGNORECASE)
_NO_ROOM = ("0", "1", "0px", "1px")
_NO_ROOM_STYLE = re.compile(r"(?<![\w-])(width|height)\s*:\s*[01](?:px)?\s*(?:[;!]|$)", re.IGNORECASE)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|(?:left|top)\s*:\s*-[0-9]{3}", re.IGNORECASE)
_ORNAMENT_CLASS = re.compile(r"avatar|(?<!\S)(?:emoji|wp-smiley|smilies?)(?!\S)", re.IGNORECASE)
_AVATAR_URL = re.compile(r"gravatar\.com/|//avatars?[0-9]*\.|/(?:user_)?avatars?(?:/|[_-]?[0-9]*\.\w+(?:\?|$))")


def source_of(attributes: Attributes) -> str | None:
    """As it is written."""
    if not _has_no_lazy_source(attributes):
        for name in _LAZY_SOURCES:
            if _is_address(attributes.get(name)):
                return attributes[name]
    source = attributes.get("src")
    if source and not _is_placeholder(source):
        return source
    return _widest(attributes) or _filled_template(attributes) or _any_image_file(attributes) or source


def lazy_or_plain(attributes: Attributes, name: str) -> str | None:
    """Of a video, its poster or the like."""
    lazy = attributes.get(f"data-{name}")
    return lazy if lazy and not is_template(lazy) else attributes.get(name)


def srcset_of(attributes: Attributes) -> dict[str, int]:
    """Each file that a browser may choose, with its width or density."""
    if _has_no_srcset(attributes):
        return {}
    for name in _SRCSETS:
        srcset = (attributes.get(name) or "")[:_MAX_SRCSET_LENGTH].strip(" \t\r\n,")
        candidates = {url: int(size[:9] or 1) for url, size in _CANDIDATE.findall(srcset) if _is_address(url)}
        if candidates:
            return candidates
    return {}


def _is_address(value: str | None) -> bool:
    """Not a switch such as `data-lazy="true"`, nor a template that a script fills in."""
    if not value or value.startswith("data:"):
        return False
    return ("/" in value or "." in value) and not is_template(value)


def is_template(value: str) -> bool:
    """Whether an address has a field that a script fills in."""
    return _TEMPLATE.search(value) is not None


def _is_placeholder(source: str) -> bool:
    without_extension = source.rpartition(".")[0]
    return source.startswith(("data:", "about:", "#")) or without_extension.endswith(_PLACEHOLDER_NAMES)


def _widest(attributes: Attributes) -> str | None:
    candidates = srcset_of(attributes)
    return max(candidates, key=candidates.__getitem__, default=None)


def _filled_template(attributes: Attributes) -> str | None:
    """lazysizes, as Shopify's themes use it, puts one of `data-widths` in the place of `{width}`."""
    widths = re.findall("[0-9]{1,5}", attributes.get("data-widths") or "")
    if not widths:
        return None
    filled = _WIDTH_FIELD.sub(max(widths, key=int), attributes.get("data-src") or "")
    return filled if _is_address(filled) else None


def _any_image_file(attributes: Attributes) -> str | None:
    """For a loader that we do not know by name."""
    for name, value in attributes.items():
        if name.startswith("data-") and value and _is_address(value) and _IMAGE_FILE.fullmatch(value[:2_000]):
            return value
    return None


def is_pixel(attributes: Attributes) -> bool:
    if attributes.get("width") in _NO_ROOM and attributes.get("height") in _NO_ROOM:
        return True
    style = attributes.get("style")
    return style is not None and len(set(_NO_ROOM_STYLE.findall(style))) > 1


def is_hidden_beacon(attributes: Attributes, source: str) -> bool:
    """Slides are hidden too, but they are described, or are photographs."""
    style = attributes.get("style")
    is_hidden = "hidden" in attributes or (style is not None and _HIDING_STYLE.search(style) is not None)
    return is_hidden and not attributes.get("alt") and not _PHOTO_FILE.search(source)


def is_fallback_picture(attributes: Attributes) -> bool:
    """Whether an image in <noscript> is the copy of a lazy one. The others there count visits."""
    source = attributes.get("src") or ""
    if is_pixel(attributes) or is_hidden_beacon(attributes, source):
        return False
    if attributes.get("width") or attributes.get("srcset") or _PHOTO_FILE.search(source):
        return True
    if _is_placeholder(source):
        return False
    is_plain_own_file = "//" not in source and source.endswith((".png", ".svg"))
    is_described_file = bool(attributes.get("alt")) and _IMAGE_FILE.fullmatch(source[:2_000]) is not None
    return is_plain_own_file or is_described_file


def is_ornament(attributes: Attributes, url: str) -> bool:
    """An avatar or an emoji."""
    classes = attributes.get("class")
    if classes and _ORNAMENT_CLASS.search(classes):
        return True
    return "avatar" in url and _AVATAR_URL.search(url) is not None
