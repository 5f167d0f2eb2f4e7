"""Which of an S3 object's headers stay true when its bytes are replaced, and how the bytes are encoded."""

import errno
import gzip
import io
import re
import zlib
from collections.abc import Mapping
from email.header import Header
from email.message import Message
from typing import Any

from crawler.core.robots import ROBOTS_FILE
from crawler.sitemap.stream import MAX_READ_BYTES

Headers = Mapping[str, Any]  # under botocore's names, as HeadObject gives them and PutObject takes them

_ALWAYS_TRUE = ("CacheControl", "ContentDisposition", "ContentLanguage", "Expires")
_ENCRYPTION = ("ServerSideEncryption", "SSEKMSKeyId", "BucketKeyEnabled")
_ARCHIVES = ("GLACIER", "DEEP_ARCHIVE")  # an object in these cannot be fetched until it is restored
_NO_TYPE = ("", "binary/octet-stream", "application/octet-stream")  # what an upload that names no type is given
_SYNONYMS = {"text/xml": "application/xml", "application/x-gzip": "application/gzip"}
_GZIP = {"gzip", "x-gzip"}
_GZIP_MAGIC = b"\x1f\x8b"
_OTHER_COMPRESSIONS = {"br", "compress", "deflate", "zstd"}
# Sync tools such as rclone and s3cmd trust these over the object itself, and would call the new bytes corrupt.
_DESCRIBES_BYTES = re.compile(
    r"""md5 | sha-?(1|224|256|384|512) | crc-?(32|64) | checksum | s3cmd-attrs
        | (^|[-_])(etag|digest|mtime)($|[-_]) | modified[-_]?(time|at|date) | last[-_]?modified(?![-_]?by)
        | ^(hash|size)$ | (content|file)[-_]?(hash|length|size)""",
    re.IGNORECASE | re.VERBOSE,
)


def decoded(name: str, stored: bytes, headers: Headers) -> bytes:
    """The file that an object holds, without the compression that its Content-Encoding declares."""
    if others := _encodings(headers) & _OTHER_COMPRESSIONS:
        raise OSError(
            errno.EIO,
            f"{name} is stored with Content-Encoding: {min(others)}, which nightmap cannot unpack. "
            "Upload it uncompressed or with gzip",
        )
    # Some stores unpack on the way out, and some uploads declare an encoding that they never applied.
    if not _is_packed_for_transfer(name, headers) or not stored.startswith(_GZIP_MAGIC):
        return stored
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(stored)).read(MAX_READ_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise OSError(errno.EIO, f"{name} is stored as gzip data that is damaged. Upload it again") from None
    if len(data) > MAX_READ_BYTES:
        raise OSError(errno.EFBIG, f"{name} unpacks to over {MAX_READ_BYTES:,} bytes. Upload a smaller one")
    return data


def encoded(name: str, data: bytes, headers: Headers) -> bytes:
    """The bytes to store under these headers."""
    if _is_packed_for_transfer(name, headers):
        return gzip.compress(data, mtime=0)
    return data


def for_upload(name: str, content_type: str, old: Headers, configured: Headers) -> dict[str, Any]:
    """The headers of the object that replaces `old`. Those in s3_additional_kwargs, `configured`, come first."""
    headers = {key: old[key] for key in _ALWAYS_TRUE if key in old}
    # The encryption headers only make sense together, so a configured scheme is not mixed with the old one.
    if not any(key == "ServerSideEncryption" or key.startswith("SSE") for key in configured):
        headers |= {key: old[key] for key in _ENCRYPTION if old.get(key)}
    if "StorageClass" in old and old["StorageClass"] not in _ARCHIVES:
        headers["StorageClass"] = old["StorageClass"]
    # A redirect on robots.txt leads to the site's real rules. On a sitemap it would hide what is published.
    if name == ROBOTS_FILE and "WebsiteRedirectLocation" in old:
        headers["WebsiteRedirectLocation"] = old["WebsiteRedirectLocation"]
    if _is_packed_for_transfer(name, old):
        headers["ContentEncoding"] = "gzip"
    headers |= {key: configured[key] for key in (*headers, "ContentEncoding") if key in configured}
    headers["ContentType"] = _true_type(name, content_type, old.get("ContentType", ""))
    headers["Metadata"] = _lasting_metadata(old) | configured.get("Metadata", {})
    return headers


def _encodings(headers: Headers) -> set[str]:
    return {token.strip() for token in headers.get("ContentEncoding", "").lower().split(",")}


def _is_packed_for_transfer(name: str, headers: Headers) -> bool:
    """A .gz file's gzip data is the file itself, whatever its headers say."""
    return not name.endswith(".gz") and not _GZIP.isdisjoint(_encodings(headers))


def _true_type(name: str, content_type: str, old_type: str) -> str:
    if old_type in _NO_TYPE:
        return content_type
    if name == ROBOTS_FILE:
        return old_type  # the owner's bytes all stay, so their type and charset do too
    old = Message()
    old["Content-Type"] = old_type
    media_type = _SYNONYMS.get(old.get_content_type(), old.get_content_type())
    if media_type == content_type.partition(";")[0] and old.get_content_charset("utf-8") == "utf-8":
        return old_type
    return content_type


def _lasting_metadata(old: Headers) -> dict[str, str]:
    metadata = {}
    for key, value in old.get("Metadata", {}).items():
        if _DESCRIBES_BYTES.search(key):
            continue
        # botocore sends only ASCII. S3 reads and writes anything else as in RFC 2047.
        metadata[key] = value if value.isascii() else Header(value, "utf-8").encode(maxlinelen=0)
    return metadata
