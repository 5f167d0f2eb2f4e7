"""Put the secrets of the site's URL into a request as it leaves, and take them out of its answer."""

from collections.abc import Awaitable, Callable

from crawler.core.url_secrets import UrlSecrets
from crawler.http.answer import Answer
from crawler.http.request import Request


async def send_with_secrets(
    request: Request, secrets: UrlSecrets, send: Callable[[Request], Awaitable[Answer]]
) -> Answer:
    """Try each address that the URL may have. If the site refuses them all, its first refusal stands."""
    url = request.url.partition("#")[0]
    refusals = []
    for address in secrets.addresses(url):
        # The body is read whole, since a secret may lie across two pieces.
        answer = await send(request._replace(url=address, sink=None))
        answer.url = url
        answer.body = secrets.removed_from(answer.body)
        answer.headers = {name: secrets.removed_from_text(value) for name, value in answer.headers.items()}
        if not _refuses_address(answer):
            break
        refusals.append(answer)
    else:
        answer = refusals[0]
    if request.sink:
        request.sink(answer.body)
        answer.body = b""
    return answer


def _refuses_address(answer: Answer) -> bool:
    """Whether the site may answer otherwise with a secret more, or one less. It may redirect only to drop one."""
    return answer.status in (400, 401, 403, 404) or (answer.is_redirect and answer.location == answer.url)
