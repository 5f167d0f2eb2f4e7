"""Turn the errors of the network libraries into failures."""

import socket
import ssl
import zlib

import aiohttp
import httpx
from aiohttp.http import HttpProcessingError

from crawler.http.answer import Failure
from crawler.http.body import BadBodyError
from crawler.http.guard import PrivateAddressError

NETWORK_ERRORS = (
    aiohttp.ClientError,
    HttpProcessingError,
    httpx.InvalidURL,
    ConnectionError,
    ssl.SSLError,
    UnicodeError,  # a host name that IDNA refuses
    zlib.error,
    BadBodyError,
    PrivateAddressError,
)


def classify(error: Exception) -> tuple[Failure, str]:
    """Our own words for a library's error, whose text could repeat a proxy's password."""
    match error:
        case PrivateAddressError():
            return Failure.PRIVATE_ADDRESS, str(error)
        case BadBodyError():
            return Failure.BAD_BODY, str(error)
        case zlib.error():
            return Failure.BAD_BODY, "the compressed body is damaged"
        case aiohttp.ClientPayloadError():
            return Failure.BAD_BODY, "the body was cut short"
        case aiohttp.ClientConnectorCertificateError():
            why = getattr(error.certificate_error, "verify_message", "not trusted")
            return Failure.TLS, f"the TLS certificate was refused ({why}); for a private CA, set crawl.ca_file"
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
        case aiohttp.ClientConnectorError():
            return Failure.CONNECTION, "the connection was refused, or the host cannot be reached"
        case aiohttp.ClientResponseError() | HttpProcessingError():
            return Failure.CONNECTION, "the answer was not valid HTTP"
    return Failure.CONNECTION, "the connection was closed before the answer was complete"
