"""Hold a page's items to the requirements. It knows no clock, so the same page always gets the same judgement."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from crawler.core.records import StructuredData
from crawler.core.text import capped
from crawler.structured.graph import DataGraph, Node, as_list, is_a, literal, types_of
from crawler.structured.requirements import PRICES, RETIRED, RICH_RESULTS, WITHOUT_RESULT
from crawler.structured.shapes import Proviso, RichResult, Shape
from crawler.structured.values import CHECKS, number, over_at, rating_fault
from crawler.structured.vocabulary import MAX_NAME_LENGTH, lineage, short_name

MAX_NAMED = 12  # types, or faults of one kind, that are kept for a page
_MAX_QUOTED_LENGTH = 40
_SPOILS_A_RESULT = frozenset(PRICES.split())  # even where it is not required
_RATING = "ratingValue"
_EMPTY: tuple[object, ...] = (None, "", [], {})


class _Entitlement(NamedTuple):
    results: list[RichResult]
    retired: str | None  # the type, if its result has been retired


class _Checklist(NamedTuple):
    """What follows from the names of a node's properties alone. A site's pages share a few."""

    checked: list[str]  # the properties whose values are checked
    lacking: list[str]  # the paths of recommended ones that it does not have
    doubtful: list[tuple[str, str]]  # those that it may have in another form, and their paths
    parts: list[tuple[str, tuple[Shape, ...], str]]  # a property, its shapes and its path


@dataclass(slots=True)
class _Faults:
    missing: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)
    advised: list[str] = field(default_factory=list)
    ends: list[tuple[float, str]] = field(default_factory=list)


def judge(graph: DataGraph) -> StructuredData:
    types: list[str] = []
    rich_types: list[str] = []
    eligible: list[str] = []
    retired: list[str] = []
    own = _Inspector(graph, with_advice=True)
    optional = _Inspector(graph, with_advice=False)
    mentioned = _Inspector(graph, with_advice=False)  # its faults are not reported
    item_ids = set(map(id, graph.items))
    for node in graph.entities:
        is_item = id(node) in item_ids
        for name in types_of(node)[:MAX_NAMED]:
            types.append(name)
            entitlement = _entitlement(name)
            if entitlement.retired:
                retired.append(entitlement.retired)
            for result in entitlement.results:
                applies = result.condition is None or _holds(result.condition, node, graph)
                if applies or not result.is_extra:
                    rich_types.append(result.main_type)
                # A trail that is too short gets no result, and must still be well made.
                if not applies and result.condition is not Proviso.HAS_TRAIL:
                    continue
                inspector = optional if result.is_optional else own
                if (inspector if is_item else mentioned).fits(node, result.shape, name) and applies:
                    eligible.append(result.name)

    missing = _first(own.faults.missing)
    found = StructuredData(
        types=_first(types),
        rich_types=_first(rich_types),
        eligible=_first(eligible),
        missing=missing,
        wrong=_first(own.faults.wrong + optional.faults.wrong),
        unknown=_first(graph.unknown_types),
        advised=_first([path for path in optional.faults.missing if path not in missing] + own.faults.advised),
        retired=_first(retired),
    )
    if own.faults.ends:
        found["first_end"] = min(own.faults.ends)
    for key in [key for key, value in found.items() if not value]:
        del found[key]  # type: ignore[misc]
    return found


def _first(texts: Collection[str]) -> list[str]:
    if not texts:
        return []
    distinct = islice(dict.fromkeys(texts), MAX_NAMED)
    return [text if text.isascii() else capped(text, 5 * MAX_NAME_LENGTH) for text in distinct]


@lru_cache(maxsize=1_024)
def _entitlement(name: str) -> _Entitlement:
    """What the nearest type in the table gives: a BlogPosting is an article, though it extends SocialMediaPosting."""
    family = lineage(name)
    extras = [result for result in RICH_RESULTS if result.is_extra and set(family) & set(result.types.split())]
    for kind in family:
        results = [result for result in RICH_RESULTS if not result.is_extra and kind in result.types.split()]
        if results or kind in RETIRED or kind in WITHOUT_RESULT:
            return _Entitlement(results + extras, kind if kind in RETIRED else None)
    return _Entitlement(extras, None)


def _holds(condition: Proviso, node: Node, graph: DataGraph) -> bool:
    match condition:
        case Proviso.HAS_REVIEWS:
            return bool(node.get("review") or node.get("aggregateRating"))
        case Proviso.HAS_TRAIL:
            return len(as_list(node.get("itemListElement"))) >= 2
        case Proviso.HAS_OFFER:
            offers = [offer for offer in graph.things(node.get("offers")) if not is_a(offer, "AggregateOffer")]
            return any(_has_a_price(offer, graph) for offer in offers)
        case Proviso.IS_IN_PERSON:
            places = graph.things(node.get("location"))
            is_virtual = bool(places) and all(is_a(place, "VirtualLocation") for place in places)
            mode = short_name(_text(node, "eventAttendanceMode"))
            return not is_virtual and mode != "OnlineEventAttendanceMode"


def _has_a_price(offer: Node, graph: DataGraph) -> bool:
    if number(_text(offer, "price")):
        return True
    specifications = graph.things(as_list(offer.get("priceSpecification"))[:MAX_NAMED])
    return any(number(_text(specification, "price")) for specification in specifications)


def _text(node: Node, name: str) -> str:
    value = node.get(name, "")
    if type(value) is str:
        return value.strip()
    if type(value) is int:
        return str(value)
    return literal(value[0] if type(value) is list and value else value)


def _is_given(value: Any) -> bool:
    if type(value) is str:
        return bool(value.strip())
    if type(value) is list:
        return any(value) or 0 in value
    return value not in _EMPTY


def _fault_of(node: Node, shape: Shape, name: str, text: str) -> str | None:
    if name in CHECKS:
        return CHECKS[name](text)
    if name == _RATING:
        return rating_fault(text, _text(node, "worstRating"), _text(node, "bestRating"))
    fewest, most = shape.lengths[name]
    return None if fewest <= len(text) <= most else f"is not {fewest:,} to {most:,} characters long"


@cache
def _names_read(shape: Shape) -> frozenset[str]:
    wished = [name for wish in shape.wishes for name in _first_steps(wish)]
    return frozenset([*CHECKS, _RATING, *shape.lengths, *shape.parts, *wished])


def _first_steps(paths: str) -> list[str]:
    return [path.partition(".")[0] for path in paths.split("|")]


@lru_cache(maxsize=1_024)
def _checklist(shape: Shape, path: str, names: frozenset[str]) -> _Checklist:
    absent = [(wish, f"{path}.{wish.partition('|')[0]}") for wish in shape.wishes if wish not in names]
    return _Checklist(
        checked=[name for name in (*CHECKS, _RATING, *shape.lengths) if name in names],
        lacking=[advice for wish, advice in absent if names.isdisjoint(_first_steps(wish))],
        doubtful=[(wish, advice) for wish, advice in absent if not names.isdisjoint(_first_steps(wish))],
        parts=[(name, shapes, f"{path}.{name}") for name, shapes in shape.parts.items() if name in names],
    )


class _Inspector:
    """Collects the faults of nodes. Each is judged once by a shape, however many others refer to it."""

    def __init__(self, graph: DataGraph, with_advice: bool) -> None:
        self.faults = _Faults()
        self._graph = graph
        self._with_advice = with_advice
        self._judged: dict[tuple[int, Shape], tuple[bool, Node]] = {}  # the node is kept, so that its id is not reused

    def fits(self, node: Node, shape: Shape, path: str, is_last: bool = False) -> bool:
        """Whether the node and its parts have nothing that spoils the rich result."""
        key = id(node), shape
        if key in self._judged:
            return self._judged[key][0]
        checked, lacking, doubtful, parts = _checklist(shape, path, _names_read(shape).intersection(node))
        is_fit = self._has_sound_values(node, shape, path, checked) if checked else True
        for need in shape.needs:
            value = node.get(need)
            if type(value) is str and value.strip():  # most are, and this spares a call
                continue
            if not _is_given(value) and not self._is_met_otherwise(node, shape, need, is_last):
                self.faults.missing.append(f"{path}.{need.replace('|', ' or ')}")
                is_fit = False
        if self._with_advice:
            self.faults.advised += lacking
            for wish, advice in doubtful:
                if not self._has_any(node, wish):
                    self.faults.advised.append(advice)
        for name, shapes, inner_path in parts:
            is_fit &= self._parts_fit(node[name], shapes, inner_path)
        if shape.ends_with:
            self._note_end(node, shape, path)
        self._judged[key] = is_fit, node
        return is_fit

    def _parts_fit(self, value: Any, shapes: tuple[Shape, ...], path: str) -> bool:
        are_fit = True
        parts = self._graph.things(value)
        for part in parts:
            for shape in shapes:
                if not shape.of_type or is_a(part, shape.of_type):
                    are_fit &= self.fits(part, shape, path, part is parts[-1])
                    break
        return are_fit

    def _is_met_otherwise(self, node: Node, shape: Shape, need: str, is_last: bool) -> bool:
        if is_last and need == shape.last_may_omit:
            return True
        return self._has_any(node, need) or self._has_any(node, shape.excused_by.get(need, ""))

    def _has_any(self, node: Node, paths: str) -> bool:
        for path in paths.split("|"):
            name, _, inner = path.partition(".")
            if name not in node:
                continue
            values = [part.get(inner) for part in self._graph.things(node[name])] if inner else [node[name]]
            if any(map(_is_given, values)):
                return True
        return False

    def _has_sound_values(self, node: Node, shape: Shape, path: str, names: list[str]) -> bool:
        """A wrong value that the result can do without is a fault, and does not spoil it."""
        is_sound = True
        for name in names:
            value = node[name]
            for text in [value.strip()] if type(value) is str else map(literal, as_list(value)):
                if text and (fault := _fault_of(node, shape, name, text)):
                    self.faults.wrong.append(f'{path}.{name}: "{capped(text, _MAX_QUOTED_LENGTH)}" {fault}')
                    is_sound &= name not in _SPOILS_A_RESULT and name not in shape.needs
        return is_sound

    def _note_end(self, node: Node, shape: Shape, path: str) -> None:
        for name in shape.ends_with.split():
            if text := _text(node, name):
                if seconds := over_at(text):
                    self.faults.ends.append((seconds, f"{path}.{name} was {capped(text, _MAX_QUOTED_LENGTH)}"))
                return
