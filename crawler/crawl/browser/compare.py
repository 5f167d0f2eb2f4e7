"""How a rendered page differs from its raw HTML, and the facts that are kept of the two."""

from collections.abc import Sequence

from crawler.core.records import Detail, Directive, Facts, LinkKind, RawHtml, Trait, digest64, from_json, to_json
from crawler.core.urls import Site
from crawler.crawl.browser.mishaps import Mishap, doubts, script_errors
from crawler.crawl.extract.head import valid_canonicals
from crawler.crawl.extract.records import Parsed


def with_differences(
    url: str, raw: Parsed, rendered: Parsed, mishaps: Sequence[Mishap], went_to: str | None, site: Site
) -> Parsed:
    detail: Detail = from_json(rendered.facts.detail)
    differences = _changed_facts(raw.facts, rendered.facts, detail)
    if not went_to:
        if added := [link for link in _links(rendered) - _links(raw) if site.contains(link)]:
            differences["links"] = (len(added), min(added))
    if errors := script_errors(mishaps):
        differences["errors"] = errors
    if doubtful := doubts(mishaps):
        differences["doubts"] = len(doubtful)
    if went_to and "refresh" not in detail:  # or else the page left by its meta refresh, and not by a script
        target = site.identity(went_to)
        if target != url:
            differences["redirect"] = target
    detail["raw"] = differences
    return rendered._replace(facts=_merged(raw.facts, rendered.facts, detail))


def _changed_facts(raw: Facts, rendered: Facts, rendered_detail: Detail) -> RawHtml:
    differences = RawHtml()
    if raw.traits & Trait.SHELL:
        differences["words"] = raw.words
    if raw.title != rendered.title:
        differences["title"] = raw.title or ""
    raw_canonical = _canonical(from_json(raw.detail))
    if raw_canonical != _canonical(rendered_detail):
        differences["canonical"] = raw_canonical
    was_noindex = bool(raw.robots & Directive.NOINDEX)
    if was_noindex != bool(rendered.robots & Directive.NOINDEX):
        differences["noindex"] = was_noindex
    return differences


def _merged(raw: Facts, rendered: Facts, detail: Detail) -> Facts:
    # Google does not render a page that is noindex as it stands, so a script cannot take that back.
    robots = rendered.robots | (raw.robots & Directive.NOINDEX)
    redirect = detail["raw"].get("redirect")
    traits = rendered.traits | Trait.RENDERED
    if redirect is not None:
        traits |= Trait.SCRIPT_REDIRECT
    detail_json = to_json(detail)
    return rendered._replace(
        digest=digest64(f"{rendered.digest} {robots} {detail_json}".encode()),
        robots=robots,
        refresh=rendered.refresh or redirect,
        detail=detail_json,
        traits=traits,
    )


def _canonical(detail: Detail) -> str:
    canonicals = valid_canonicals(detail)
    return canonicals[0] if canonicals else ""


def _links(parsed: Parsed) -> set[str]:
    urls: set[str] = set()
    for links in (parsed.links, parsed.menu):
        if links:
            urls.update(url for url, kind in zip(links.urls, links.kinds, strict=True) if kind == LinkKind.LINK)
    return urls
