"""Tell text from a file that is only labelled as HTML, such as an image or a body that is still compressed."""

import codecs

_SAMPLE_BYTES = 1_024
_BINARY_BYTES = bytes([*range(0x09), 0x0B, *range(0x0E, 0x1B), *range(0x1C, 0x20)])  # by the MIME Sniffing Standard
# A page may hold a stray one, but a tenth of compressed data is such bytes.
_STRAY_BYTES = 2
_STRAY_SHARE = 0.04


def is_binary(data: bytes, content_type: str) -> bool:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or "utf-16" in content_type:
        return False
    if data.startswith(b"%PDF-"):
        return True
    sample = data[:_SAMPLE_BYTES]
    binary_bytes = len(sample) - len(sample.translate(None, _BINARY_BYTES))
    return binary_bytes > max(_STRAY_BYTES, _STRAY_SHARE * len(sample))
