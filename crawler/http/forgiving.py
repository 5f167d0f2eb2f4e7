"""Read the answers that aiohttp refuses, and that Chromium and curl accept.

aiohttp's parser in Python does the reading, after the header lines that it would refuse are put right. It is slower
than the usual one, and aiohttp has no public way to choose it, so it serves only the origins that need it.
"""

from typing import Any

from aiohttp import ClientPayloadError
from aiohttp.client_proto import ResponseHandler
from aiohttp.http_exceptions import BadHttpMessage
from aiohttp.http_parser import TOKENRE, HttpResponseParserPy, RawResponseMessage

from crawler.http.headers import list_items

_BUFFER_BYTES = 1 << 16


class ForgivingHandler(ResponseHandler):
    def set_response_params(self, **options: Any) -> None:
        super().set_response_params(**options)
        limits = {name: options[name] for name in ("max_line_size", "max_field_size", "max_headers") if name in options}
        self._parser = _Parser(
            self,
            self._loop,
            _BUFFER_BYTES,
            payload_exception=ClientPayloadError,
            response_with_body=not options.get("skip_payload"),
            read_until_eof=True,
            auto_decompress=False,
            max_msg_queue_size=1,  # so that whatever follows the answer is left unread
            **limits,
        )


class _Parser(HttpResponseParserPy):
    def parse_message(self, lines: list[bytes]) -> RawResponseMessage:
        status_line, *header_lines = lines
        message = super().parse_message([status_line.upper(), *_mended(header_lines), b""])
        if message.code < 200:  # the answer itself is still to come
            self._max_msg_queue_size += 1
        return message


def _mended(lines: list[bytes]) -> list[bytes]:
    """Without the lines that are no header, without space before a colon, and with one word on the body's length."""
    kept: list[bytes] = []
    framing = {"content-length": "", "transfer-encoding": ""}
    for line in lines:
        raw_name, colon, value = line.partition(b":")
        name = raw_name.decode("latin-1").rstrip().lower()
        if name in framing:
            framing[name] += "," + value.decode("latin-1")
        elif line.startswith((b" ", b"\t")) and kept:
            kept.append(line)  # it continues the line before it
        elif colon and TOKENRE.fullmatch(name):
            kept.append(name.encode() + colon + value)
    if "chunked" in list_items(framing["transfer-encoding"]):  # it overrides any length: RFC 9112, 6.3
        return [*kept, b"transfer-encoding: chunked"]
    lengths = set(list_items(framing["content-length"]))
    if len(lengths) > 1:
        raise BadHttpMessage("The lengths differ")
    return kept + [f"content-length: {length}".encode() for length in lengths if length.isdecimal()]
