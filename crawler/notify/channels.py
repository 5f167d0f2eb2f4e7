"""The ways out. Their URLs hold secrets, so no message repeats one."""

from typing import Any

from crawler.config import Settings
from crawler.config.model import NotifySettings
from crawler.core.text import plain
from crawler.errors import NightmapError, UsageError, import_extra
from crawler.http import BlockingClient
from crawler.notify.message import Message

_MARKUP_BYTES = 20  # what Apprise may put around a title
# A webhook may lead to a service with a limit that Apprise cannot know. These fit under the usual 2,000 and 1,000.
_FALLBACK_BYTES = (1_900, 900)


def check(settings: NotifySettings) -> None:
    _services(settings)


def _services(settings: NotifySettings) -> list[Any]:
    services = []
    for number, url in enumerate(settings.urls, 1):
        apprise = import_extra("apprise", "notify")
        service = apprise.Apprise(asset=apprise.AppriseAsset(app_id="nightmap", app_desc="nightmap"))
        services.append(service)
        if not service.add(url):
            raise UsageError(
                f"notify.urls[{number}] is not a URL that Apprise knows.", "docs/unattended.md has examples."
            )
        if "overflow=" not in url:
            service[0].overflow_mode = apprise.OverflowMode.SPLIT  # for what is too long even when shortened
    return services


def send(settings: NotifySettings, message: Message) -> None:
    failed = [
        f"notify.urls[{number}] ({url.partition(':')[0][:20]})"
        for number, (url, service) in enumerate(zip(settings.urls, _services(settings), strict=True), 1)
        if not _deliver(service, message)
    ]
    if failed:
        raise NightmapError(f"{', '.join(failed)} did not take it")


def _deliver(service: Any, message: Message) -> bool:
    """Send as much as the service takes. What it refuses is offered again, shorter."""
    title = plain(message.title)
    details = list(map(plain, message.details))
    if 0 < service[0].title_maxlen < len(title):  # it will be cut, and the news is at its end
        details[0] = f"{title}\n{details[0]}"
    message = message._replace(details=details, closing=list(map(plain, message.closing)))
    known_limit = service[0].body_maxlen
    limits = [known_limit, *(limit for limit in _FALLBACK_BYTES if limit < known_limit)]
    bodies = dict.fromkeys(message.body(limit - len(title.encode()) - _MARKUP_BYTES) for limit in limits)
    return any(service.notify(title=title, body=body, notify_type=message.tone, body_format="text") for body in bodies)


def ping(settings: Settings) -> None:
    url = settings.notify.ping_url or ""
    with BlockingClient(settings.crawl.without_credentials(), url) as http:
        answer = http.get(url, max_bytes=0)
    if answer.failure or not 200 <= answer.status < 300:
        raise NightmapError(answer.describe())
