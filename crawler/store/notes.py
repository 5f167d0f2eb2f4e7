"""What a crawl has to say beyond its visits. It is stored with the crawl, as JSON."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal, NamedTuple

from crawler.core.records import Certificate, OtherForm, SpotCheck
from crawler.core.stand_ins import NotFoundPage


class Restless(NamedTuple):
    """A place in the site's template whose blocks were replaced on most of its pages. See survey.difference.Place."""

    slot: int
    part: int
    form: int
    nights: int  # in a row
    last_at: float


class KnownError(NamedTuple):
    sign: int  # of a text that pages have shown in place of their own
    seen_at: float


class Lesson(NamedTuple):
    """A change to the template, which pages that were carried over that night have yet to show. See survey.habits."""

    at: float
    template_edits: list[tuple[bool, int, int]]
    template_slots: list[int]
    retired_slots: list[int]
    common_texts: list[int]


class Sample(NamedTuple):
    """Listed pages that were drawn at random, and requested."""

    folder: str  # its path, or "" for the whole site
    drawn_from: int  # pages
    locs: list[str]


class SampleLoss(NamedTuple):
    """The shares of a sample that would leave the sitemap."""

    folder: str
    share: float
    share_not_gone: float  # without the pages that were deleted or moved
    at: float


class ApprovedLoss(NamedTuple):
    """A sample showed that a folder's pages had become unindexable, and the owner approved."""

    folder: str  # as in Sample
    at: float


class Knowledge(NamedTuple):
    """How much a rolling crawl knows of the site's pages, and how old that is."""

    checked: int  # tonight
    carried: int
    waiting: int  # for their first request
    oldest_at: float | None  # the earliest check among those that were carried over
    is_building_up: bool  # the first full crawl has not ended


@dataclass
class Notes:
    incomplete: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    traps: dict[str, bool] = field(
        default_factory=dict
    )  # by URL less its query, or folder and *: would they be listed?
    unchecked_links: int = 0  # to other hosts
    robots_status: int = 0
    sitemaps: Literal["ours", "theirs"] | None = None  # whose sitemaps the site served
    sitemaps_are_whole: bool = False
    orphans_are_whole: bool = False  # every URL in them was judged
    collapsed_at: float | None = None  # since when a site of many pages has shown one or none
    clock_floor: float | None = None  # if the clock was set back: a time that is known to have passed
    is_folder: bool = False  # a build folder that nightmap served itself
    rules: dict[str, str] = field(default_factory=dict)  # the settings under which each rule's findings were stored
    closures: dict[str, list[str]] = field(default_factory=dict)  # by search crawler: the lines that cost it pages
    was_logged_in: bool = False  # pages offered to log out
    excluded: list[str] | None = None  # the sitemap.exclude under which its listing was decided
    field_keys: dict[str, str] = field(default_factory=dict)  # of each [[field]], by its name
    few_pages: str | None = None  # why it found one page or none
    not_found: list[NotFoundPage] | None = None  # None if the site was never asked, as by version 0.1.0
    known_errors: list[KnownError] = field(default_factory=list)
    restless: list[Restless] = field(default_factory=list)
    page_params: list[str] = field(default_factory=list)  # as in Site
    moved_from: str | None = None  # where the site was at the time, if its URLs have been renamed since
    temporary_redirect: int | None = None  # its status, if one led from site.url to the origin that was crawled
    unseen_checks: list[SpotCheck] = field(default_factory=list)  # of listed URLs that nothing leads to any more
    source_checks: dict[str, list[SpotCheck]] = field(default_factory=dict)  # of URLs that only this source gives
    certificate: Certificate | None = None
    other_forms: list[OtherForm] = field(default_factory=list)
    # Of a rolling crawl:
    knowledge: Knowledge | None = None
    samples: list[Sample] = field(default_factory=list)
    usual_losses: list[SampleLoss] = field(default_factory=list)  # as the last published nights had them
    approved_losses: list[ApprovedLoss] = field(default_factory=list)  # while pages from before them are carried
    lessons: list[Lesson] = field(default_factory=list)


def notes_json(notes: Notes) -> str:
    return json.dumps(asdict(notes))


def notes_of(stored: str) -> Notes:
    notes = Notes(**json.loads(stored))
    if notes.not_found:
        notes.not_found = list(map(NotFoundPage._make, notes.not_found))
    notes.known_errors = list(map(KnownError._make, notes.known_errors))
    notes.restless = list(map(Restless._make, notes.restless))
    notes.unseen_checks = list(map(SpotCheck._make, notes.unseen_checks))
    notes.source_checks = {name: list(map(SpotCheck._make, checks)) for name, checks in notes.source_checks.items()}
    if notes.certificate:
        notes.certificate = Certificate._make(notes.certificate)
    notes.other_forms = list(map(OtherForm._make, notes.other_forms))
    if notes.knowledge:
        notes.knowledge = Knowledge._make(notes.knowledge)
    notes.samples = list(map(Sample._make, notes.samples))
    notes.usual_losses = list(map(SampleLoss._make, notes.usual_losses))
    notes.approved_losses = list(map(ApprovedLoss._make, notes.approved_losses))
    notes.lessons = list(map(Lesson._make, notes.lessons))
    return notes
