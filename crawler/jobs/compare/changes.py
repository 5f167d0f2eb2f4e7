"""How a page differs from its pair, in what a search engine goes by."""

from collections.abc import Iterator

from crawler.audit.facts import Page
from crawler.core.own_fields import text_or_none
from crawler.core.records import Reason, Trait
from crawler.jobs.compare.names import Names
from crawler.report.comparison.data import Aspect, AspectChange

# Counts differ a little between equal copies, by teasers and related links that are picked at random.
_LEAST_SHARE = 1 / 5  # of the greater count
_FEWEST_WORDS = 10
_FEWEST_LINKS = 2


def changes_between(old: Page, new: Page, links_in: tuple[int, int], names: Names) -> Iterator[AspectChange]:
    """`links_in` has the old page's count, and the new one's."""
    for aspect, before, after in (
        (Aspect.TITLE, old.title, new.title),
        (Aspect.DESCRIPTION, old.description, new.description),
        (Aspect.H1, old.h1, new.h1),
        (Aspect.CANONICAL, _canonical(old), _canonical(new)),
        (Aspect.STRUCTURED_DATA, _structured_data(old), _structured_data(new)),
    ):
        if _texts_differ(before, after, names):
            yield AspectChange(aspect, before, after)
    yield from _hreflang(old, new, names)
    yield from _fields(old, new, names)
    if counts_differ(old.words, new.words, _FEWEST_WORDS):
        yield AspectChange(Aspect.WORDS, old.words, new.words)
    if old.depth != new.depth:
        yield AspectChange(Aspect.DEPTH, old.depth, new.depth)
    if counts_differ(*links_in, _FEWEST_LINKS):
        yield AspectChange(Aspect.LINKS_IN, *links_in)


def other_canonical(old: Page, new: Page, names: Names) -> AspectChange | None:
    """For a page that names another as its canonical on both sides."""
    if new.reason != Reason.CANONICALISED or not old.canonical or not new.canonical:
        return None
    expected = map(names.comparable_url, (names.on_new(old.canonical), names.at_same_path(old.canonical)))
    if names.comparable_url(new.canonical) in expected:
        return None
    return AspectChange(Aspect.CANONICAL, old.canonical, new.canonical)


def counts_differ(before: int, after: int, fewest: int) -> bool:
    if not before or not after:
        return before != after
    return abs(after - before) >= max(fewest, _LEAST_SHARE * max(before, after))


def _texts_differ(before: str | None, after: str | None, names: Names) -> bool:
    return before != after and names.comparable_text(before) != names.comparable_text(after)


def _canonical(page: Page) -> str | None:
    """Of an indexable page."""
    return "itself" if page.traits & Trait.CANONICAL else None


def _structured_data(page: Page) -> str | None:
    data = page.detail.get("structured", {})
    types = ", ".join(sorted(set(data.get("types", ()))))
    eligible = ", ".join(sorted(set(data.get("eligible", ()))))
    return f"{types} (eligible for {eligible})" if eligible else types or None


def _hreflang(old: Page, new: Page, names: Names) -> Iterator[AspectChange]:
    """It gives only the alternates that differ."""
    before = {(language.lower(), names.on_new(url)): url for language, url in old.detail.get("hreflang", ())}
    after = {(language.lower(), url): url for language, url in new.detail.get("hreflang", ())}
    if before.keys() != after.keys():
        dropped, gained = _only_in(before, after, names), _only_in(after, before, names)
        if dropped or gained:
            yield AspectChange(Aspect.HREFLANG, dropped, gained)


def _only_in(one: dict[tuple[str, str], str], other: dict[tuple[str, str], str], names: Names) -> str | None:
    shared = {(language, names.comparable_url(url)) for language, url in other}
    told = [
        f"{language} {written}"
        for (language, url), written in sorted(one.items())
        if (language, names.comparable_url(url)) not in shared
    ]
    return ", ".join(told) or None


def _fields(old: Page, new: Page, names: Names) -> Iterator[AspectChange]:
    """They pair by name, so each side may find a field in its own way."""
    new_keys = new.site.crawl.notes.field_keys
    for name, key in old.site.crawl.notes.field_keys.items():
        before = old.detail.get("fields", {}).get(key, False)
        after = new.detail.get("fields", {}).get(new_keys.get(name, ""), False)
        if before is False or after is False:  # it was not read
            continue
        is_on_one_side = (before is None) != (after is None)
        if is_on_one_side or _texts_differ(before, after, names):
            yield AspectChange(Aspect.FIELD, text_or_none(before), text_or_none(after), field=name)
