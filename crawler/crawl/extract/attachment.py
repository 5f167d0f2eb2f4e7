"""Whether a page exists only to show one uploaded file, as a CMS makes one for each."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

_CLASSES = frozenset({"attachment", "single-attachment"})
_MOST_WORDS = 120  # its name, its size and a form for comments
_NO_LETTER = re.compile(r"[\W_]+")
_SIZE_AND_TYPE = re.compile(r"(?:-\d+x\d+|-scaled)?\.\w+$")


def is_attachment(url: str, body: LexborNode | None, h1: str | None, images: list[str], words: int) -> bool:
    classes = (body.attributes.get("class") or "") if body else ""
    if "attachment_id=" in url or not _CLASSES.isdisjoint(classes.split()):
        return True
    # A product or an artwork may be named as its picture is, so only a page that is filed as an attachment counts.
    if "/attachment/" not in url or not h1 or len(images) != 1 or words > _MOST_WORDS:
        return False
    file_name = _SIZE_AND_TYPE.sub("", unquote(images[0].partition("?")[0]).rpartition("/")[2])
    return _NO_LETTER.sub("", file_name).lower() == _NO_LETTER.sub("", h1).lower()
