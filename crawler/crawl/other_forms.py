"""Ask whether the site's address still redirects to it under the other scheme, and with or without `www.`."""

from collections.abc import Sequence

from crawler.core.records import OtherForm
from crawler.core.urls import host_of, origin_of, same_site, target_of
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.http import Answer, Request
from crawler.http.guard import is_local

_FIRST_TIMEOUT_SECONDS = 5  # many sites have no such forms, and a closed port may not even refuse


def check_other_forms(crawler: Crawler, plan: CrawlPlan, known: Sequence[OtherForm]) -> list[OtherForm]:
    """The forms that have ever redirected, as they are now. `known` is what the last crawl made of them."""
    site = plan.site
    if site.is_folder or site.public_url:
        return []
    earlier = {form.url: form for form in known}
    if not crawler.settings.crawl.check_external or crawler.request.only:
        return [earlier[url] for url in forms_of(site.root) if url in earlier]
    fetch = crawler.http.client.fetch
    forms = []
    for url in forms_of(site.root):
        answer = crawler.http.run(fetch(Request(url, timeout_seconds=_FIRST_TIMEOUT_SECONDS)))
        if answer.is_temporary and url in earlier:
            answer = crawler.http.run(fetch(Request(url)))
        if form := judge_form(url, answer, earlier.get(url)):
            forms.append(form)
    return forms


def forms_of(root: str) -> list[str]:
    """A site that is local, or has a port of its own, has none."""
    host = host_of(root)
    is_address = host.replace(".", "").isdigit() or ":" in host
    if is_address or is_local(root) or not origin_of(root).endswith(host):
        return []
    bare = host.removeprefix("www.")
    urls = [f"{scheme}://{name}{target_of(root)}" for scheme in ("http", "https") for name in (bare, f"www.{bare}")]
    return [url for url in urls if url != root]


def judge_form(url: str, answer: Answer, earlier: OtherForm | None) -> OtherForm | None:
    """None for one that has never redirected."""
    location = answer.location if answer.is_redirect else None
    if location and location != url and same_site(location, url):
        return OtherForm(url, None)
    if earlier is None or answer.is_challenge or answer.is_rate_limit:
        return earlier
    return OtherForm(url, f"it now redirects to {location}" if location else f"it now gives {answer.describe()}")
