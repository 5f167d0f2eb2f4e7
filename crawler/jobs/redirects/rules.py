"""From pairs of old and new URLs to rules that neither clash, chain nor loop, whatever the server."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crawler.core.urls import is_web, origin_of, same_site, target_of
from crawler.jobs.redirects.names import commonest_origin
from crawler.jobs.redirects.spelling import server_form
from crawler.reader.url_pairs import UrlPair


class RedirectRule(NamedTuple):
    pair: UrlPair  # that it was made from
    old: str  # a path and query
    new: str  # the same, or a full URL
    has_queries: bool  # other known URLs are its path with a query
    has_live_queries: bool  # and some of those are pages of the new site
    has_slash_twin: bool  # with or without its last slash, it is a page of the new site or goes elsewhere


class Unwritten(NamedTuple):
    pair: UrlPair
    why: str


class _Move(NamedTuple):
    pair: UrlPair
    new: str
    new_form: str | None  # the server_form of a target that the same server answers for


def make_rules(
    pairs: Sequence[UrlPair], new_origin: str | None, live: Iterable[str] = (), unsettled: Iterable[str] = ()
) -> tuple[list[RedirectRule], list[Unwritten]]:
    """The rules are in the order of the pairs. Targets on `new_origin`, or on the old URLs' own site, become paths.

    No rule is to catch the `live` URLs of the new site, or the `unsettled` old ones, which have no target yet.
    """
    moves, unwritten = _moves(pairs, new_origin)
    live_forms = set(map(_form, live))
    for form in [form for form, move in moves.items() if move.new_form == form]:
        unwritten.append(Unwritten(moves.pop(form).pair, "it would redirect to itself"))
        live_forms.add(form)
    ends = _ends_of_chains(moves)
    live_forms.update(end.new_form for end in ends.values() if end and end.new_form)
    with_live_queries = _paths_with_queries(live_forms)
    with_queries = with_live_queries | _paths_with_queries([*map(_form, unsettled), *(_form(p.old) for p in pairs)])

    rules = []
    for form, move in moves.items():
        end = ends[form]
        if end is None:
            unwritten.append(Unwritten(move.pair, "it leads into a loop of redirects"))
            continue
        twin = form.removesuffix("/") if form.endswith("/") else f"{form}/"
        has_twin = twin in live_forms or (ends.get(twin) or end).new != end.new
        old = _path(move.pair.old)
        rules.append(RedirectRule(move.pair, old, end.new, form in with_queries, form in with_live_queries, has_twin))
    return rules, unwritten


def looping(pairs: Sequence[UrlPair], own_origin: str) -> set[UrlPair]:
    """Those that would never arrive if this origin were the server's own."""
    moves, _ = _moves(pairs, own_origin)
    onward = {form: move for form, move in moves.items() if move.new_form != form}
    ends = _ends_of_chains(onward)
    return {move.pair for form, move in moves.items() if ends.get(form) is None}


def _path(address: str) -> str:
    return target_of(address) if is_web(address) else address


def _form(address: str) -> str:
    return server_form(_path(address))


def _paths_with_queries(forms: Iterable[str]) -> set[str]:
    return {form.partition("?")[0] for form in forms if "?" in form}


def _moves(pairs: Sequence[UrlPair], new_origin: str | None) -> tuple[dict[str, _Move], list[Unwritten]]:
    """By the server_form of the old URL."""
    old_origin = commonest_origin(pair.old for pair in pairs if is_web(pair.old))

    def is_on_old_site(address: str) -> bool:
        return not is_web(address) or (old_origin is not None and same_site(address, f"{old_origin}/"))

    unwritten = []
    rivals: dict[str, list[_Move]] = defaultdict(list)
    for pair in pairs:
        assert pair.new
        if not is_on_old_site(pair.old):
            unwritten.append(Unwritten(pair, f"the rules are for {old_origin}, and it is on another host"))
        elif not is_on_old_site(pair.new) and origin_of(pair.new) != new_origin:
            rivals[_form(pair.old)].append(_Move(pair, pair.new, None))
        elif _path(pair.new).startswith("//"):
            unwritten.append(Unwritten(pair, "its target's path starts with //, which a browser takes for a host"))
        else:
            rivals[_form(pair.old)].append(_Move(pair, _path(pair.new), _form(pair.new)))

    moves = {}
    for form, alike in rivals.items():
        if len({move.new_form or move.new for move in alike}) == 1:
            moves[form] = alike[0]
        else:
            unwritten += [Unwritten(move.pair, "another row gives it another target") for move in alike]
    return moves, unwritten


def _ends_of_chains(moves: dict[str, _Move]) -> dict[str, _Move | None]:
    """For each old URL, the last move on its way. None if there is no last."""
    ends: dict[str, _Move | None] = {}
    for start in moves:
        way: dict[str, _Move] = {}
        form: str | None = start
        end = None
        while form is not None and form in moves and form not in ends and form not in way:
            end = way[form] = moves[form]
            form = end.new_form
        if form is not None and form in moves:
            end = ends.get(form)
        ends.update(dict.fromkeys(way, end))
    return ends
