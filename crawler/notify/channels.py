"""The ways out. Their URLs hold secrets, so no message repeats one."""

from typing import Any

from crawler.config import Settings
from crawler.config.model import NotifySettings
from crawler.core.text import plain
from crawler.errors import NightmapError, UsageError, import_extra
from crawler.http import BlockingClient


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
    return services


def send(settings: NotifySettings, title: str, body: str, tone: str) -> None:
    failed = [
        f"notify.urls[{number}] ({url.partition(':')[0][:20]})"
        for number, (url, service) in enumerate(zip(settings.urls, _services(settings), strict=True), 1)
        if not service.notify(title=plain(title), body=plain(body), notify_type=tone, body_format="text")
    ]
    if failed:
        raise NightmapError(f"{', '.join(failed)} did not take it")


def ping(settings: Settings) -> None:
    url = settings.notify.ping_url or ""
    with BlockingClient(settings.crawl.without_credentials(), url) as http:
        answer = http.get(url, max_bytes=0)
    if answer.failure or not 200 <= answer.status < 300:
        raise NightmapError(answer.describe())
