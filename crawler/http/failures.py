"""Turn the errors of the network libraries into failures."""

import errno
import os
import socket
import ssl

import aiohttp
import httpx
from aiohttp.http import HttpProcessingError

from crawler.errors import NightmapError
from crawler.http.answer import Failure
from crawler.http.codings import DAMAGE_ERRORS, BadBodyError
from crawler.http.guard import PrivateAddressError

NETWORK_ERRORS = (
    aiohttp.ClientError,
    HttpProcessingError,
    httpx.InvalidURL,
    ConnectionError,
    ssl.SSLError,
    UnicodeError,  # a host name that IDNA refuses
    *DAMAGE_ERRORS,
    BadBodyError,
    PrivateAddressError,
)

_OUR_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
_NO_NETWORK = (errno.ENETUNREACH, errno.ENETDOWN, errno.EADDRNOTAVAIL)  # as for IPv6 on a machine that has none
_UNKNOWN_ISSUER = (2, 18, 19, 20, 21)  # OpenSSL's codes


def classify(error: Exception) -> tuple[Failure, str]:
    """Our own words for a library's error, whose text could repeat a proxy's password."""
    match error:
        case OSError(errno=int(code)) if code in _OUR_SHORTAGES:
            raise NightmapError(
                f"This machine cannot open another connection: {os.strerror(code)}.",
                "Raise `ulimit -n`, or lower crawl.concurrency.",
            ) from None
        case PrivateAddressError():
            return Failure.PRIVATE_ADDRESS, str(error)
        case BadBodyError():
            return Failure.BAD_BODY, str(error)
        case _ if isinstance(error, DAMAGE_ERRORS):
            return Failure.BAD_BODY, "the compressed body is damaged"
        case aiohttp.ClientPayloadError():
            return Failure.BAD_BODY, "the body was cut short"
        case aiohttp.ClientConnectorCertificateError():
            why = getattr(error.certificate_error, "verify_message", "not trusted")
            is_unknown = getattr(error.certificate_error, "verify_code", None) in _UNKNOWN_ISSUER
            advice = "; a private CA must be in crawl.ca_file" if is_unknown else ""
            return Failure.TLS, f"the TLS certificate was refused ({why}){advice}"
        case aiohttp.ClientSSLError() | ssl.SSLError():
            return Failure.TLS, "the TLS handshake failed; if the server speaks plain HTTP, write http:// in the URL"
        case aiohttp.ClientProxyConnectionError():
            return Failure.CONNECTION, "the proxy could not be reached"
        case aiohttp.ClientHttpProxyError():
            return Failure.CONNECTION, f"the proxy answered HTTP {error.status}"
        case aiohttp.ClientConnectorDNSError() if getattr(error.os_error, "errno", 0) == socket.EAI_AGAIN:
            return Failure.CONNECTION, "the name server gave no answer"
        case aiohttp.ClientConnectorDNSError() | aiohttp.InvalidURL() | httpx.InvalidURL() | UnicodeError():
            return Failure.DNS, "the host name was not found"
        case aiohttp.ClientConnectorError() if error.errno in _NO_NETWORK:
            return Failure.CONNECTION, "this machine has no route to the host"
        case aiohttp.ClientConnectorError() if not isinstance(error.os_error, ConnectionResetError):
            return Failure.REFUSED, "the connection was refused, or the host cannot be reached"
        case aiohttp.ClientResponseError() | HttpProcessingError():
            return Failure.CONNECTION, "the answer was not valid HTTP"
    return Failure.CONNECTION, "the connection was closed before the answer was complete"
