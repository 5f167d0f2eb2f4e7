"""Count the indexable pages that link to each page.

The audit's own count will not do for two copies: it takes in pages of which a crawl fetches only a sample, and
redirects that lead to a page at random.
"""

from collections import Counter
from collections.abc import Mapping

from crawler.audit.losses import Survived, outcome_of
from crawler.audit.rule import CLICKS
from crawler.jobs.compare.sides import Side, is_indexable
from crawler.store import links
from crawler.store.links import StoredLinks


def count_links_in(side: Side) -> Counter[int]:
    """By URL id. A link to a permanent redirect, or to a page's second name, counts for the page."""
    indexable_ids = set()
    stands_for = {}
    for page in side.snapshot.pages():
        if is_indexable(page):
            indexable_ids.add(page.id)
        elif page.status and isinstance(outcome := outcome_of(page), Survived):
            stands_for[page.id] = outcome.page.id

    counts: Counter[int] = Counter()
    for group in links.by_menu(side.db, side.crawl.id):
        in_menu = _targets(group.menu, stands_for)
        users = 0
        for source in group.pages:
            if source.url_id in indexable_ids:
                users += 1
                counts.update(_targets(source, stands_for) - in_menu - {source.url_id})
                if source.url_id in in_menu:  # a link to itself does not count
                    counts[source.url_id] -= 1
        counts.update(dict.fromkeys(in_menu, users))
    return counts


def _targets(stored: StoredLinks, stands_for: Mapping[int, int]) -> set[int]:
    clicked = (url_id for url_id, kind in zip(stored.target_ids(), stored.kinds, strict=True) if kind in CLICKS)
    return {stands_for.get(url_id, url_id) for url_id in clicked}
