"""The first stage of a crawl: follow the links from the start URLs, wherever the site has moved to."""

from dataclasses import dataclass, replace

from crawler.core.dates import DAY_SECONDS
from crawler.core.records import LinkKind, Role
from crawler.core.urls import origin_of, target_of
from crawler.crawl import diagnosis, login, not_found, random_redirects, second_look, sessions
from crawler.crawl.engine import Stop
from crawler.crawl.header_checks import have_headers_changed
from crawler.crawl.health import SiteMovedError, StartFailedError
from crawler.crawl.job import Crawler, FetchRound
from crawler.crawl.move import check_start_stays, find_move, follow_move
from crawler.crawl.plan import CrawlPlan, find_unfinished, make_plan
from crawler.crawl.recorder import Seed
from crawler.crawl.rolling.night import RollingNight
from crawler.crawl.verdict import REMEMBER_FAILING_DAYS
from crawler.errors import NightmapError
from crawler.store import runs, spellings, visits, ways_in
from crawler.store.db import Store
from crawler.store.notes import KnownError
from crawler.survey.depths import settle_depths

_MAX_MOVES = 3
_PERMANENT_REDIRECTS = (301, 308)
_MAX_SECOND_LOOKS = 4


@dataclass(frozen=True)
class FollowedLinks:
    plan: CrawlPlan
    can_resume: bool
    incomplete: list[str]  # why, if it is
    warnings: list[str]
    traps: dict[str, bool]
    was_logged_in: bool
    known_errors: list[KnownError]
    night: RollingNight | None


def follow_links(db: Store, crawler: Crawler) -> FollowedLinks:
    plan, night, last_round = _fetch_site(db, crawler)
    plan, last_round = _look_again(db, crawler, plan, last_round)
    if night and not last_round.stop:
        last_round = night.spend_the_rest(plan, last_round)
        _settle_depths(db, crawler, plan)
        plan, last_round = _look_again(db, crawler, plan, last_round)
    if not last_round.stop:
        _probe_doubtful_urls(db, crawler, plan)
    if night:
        night.conclude()
    if not last_round.stop:
        random_redirects.set_aside_targets(db, plan.crawl.id)

    stop, traps = last_round
    shortfalls = diagnosis.read_shortfalls(db, plan.crawl.id, stop, traps)
    incomplete = diagnosis.why_incomplete(shortfalls, crawler.settings.crawl)
    can_resume = stop is not None
    was_logged_in = False
    warnings = plan.history_warnings + diagnosis.trap_warnings(shortfalls.traps)
    if crawler.settings.crawl.has_credentials and stop is not Stop.OUTAGE:
        warnings += login.skipped_actions(db, plan.crawl.id)
        was_logged_in, loss = login.check_login(db, crawler, plan)
        if loss:
            incomplete = [loss]
            can_resume = False  # what was fetched without the login is of no use
    return FollowedLinks(
        plan=plan,
        can_resume=can_resume,
        incomplete=incomplete,
        warnings=warnings,
        traps=traps,
        was_logged_in=was_logged_in,
        known_errors=second_look.errors_to_remember(db, crawler, plan),
        night=night,
    )


def _fetch_site(db: Store, crawler: Crawler) -> tuple[CrawlPlan, RollingNight | None, FetchRound]:
    """Each time that the start URL leads to another origin of the same site, the crawl begins again there.

    It also begins again if what it took for a session id turns out to name pages.
    """
    settings = crawler.settings
    unfinished = find_unfinished(db, settings, crawler.request)
    if unfinished:
        visits.requeue_failures(db, unfinished.id)
    site = settings.as_site(unfinished.url if unfinished else None)
    page_params = sessions.known_page_params(db, unfinished)
    moves = 0
    temporary_redirect = None
    while moves <= _MAX_MOVES:
        site = replace(site, drops_sessions=not crawler.request.only, page_params=page_params)
        crawler.http.client.move_home(site.url)
        plan = make_plan(db, settings, crawler.request, crawler.http, site, unfinished)
        if temporary_redirect:
            plan.crawl.notes.temporary_redirect = temporary_redirect
            runs.save_crawl(db, plan.crawl)  # a resumed crawl starts where the redirect led
        try:
            plan = _with_move_followed(db, crawler, plan)
            night = _rolling_night(db, crawler, plan)
            plan = replace(plan, budget=night.budget if night else None)
            plan = replace(plan, stand_ins=second_look.known_at_start(db, crawler, plan))
            # A request costs the budget the same whatever its answer, so a rolling crawl asks for whole pages.
            plan = replace(plan, believes_304s=not night and not have_headers_changed(db, crawler, plan))
            last_round = _fetch_from_starts(db, crawler, plan)
        except SiteMovedError as moved:
            moves += 1
            if moved.status not in _PERMANENT_REDIRECTS:
                temporary_redirect = moved.status
            _abandon(db, plan)
            unfinished = None
            site = settings.as_site(origin_of(moved.url) + target_of(site.url))
        except StartFailedError as failed:
            _abandon(db, plan)
            raise NightmapError(
                f"The start URL {failed.answer.url} cannot be fetched: {failed.answer.describe()}.",
                "Check the address and the site.",
            ) from None
        else:
            mistaken = () if last_round.stop else sessions.mistaken_params(db, crawler, plan)
            if not mistaken:
                return plan, night, last_round
            runs.drop_crawl(db, plan.crawl.id)
            unfinished = None
            page_params += mistaken
    raise NightmapError(f"{settings.site.url} redirects between its origins without end.", "Mend the redirects.")


def _rolling_night(db: Store, crawler: Crawler, plan: CrawlPlan) -> RollingNight | None:
    limit = crawler.settings.crawl.budget
    if not limit or crawler.request.fresh or crawler.request.only or plan.site.is_folder:
        return None
    return RollingNight(db, crawler, plan, limit)


def _with_move_followed(db: Store, crawler: Crawler, plan: CrawlPlan) -> CrawlPlan:
    move = None if crawler.request.only or plan.is_resumed else find_move(db, plan.site)
    if not move:
        return plan
    check_start_stays(crawler, plan)
    return replace(plan, history_warnings=[*plan.history_warnings, follow_move(db, move, plan.crawl)])


def _fetch_from_starts(db: Store, crawler: Crawler, plan: CrawlPlan) -> FetchRound:
    """A page that was passed over as too deep may turn out to have a shorter way to it, and then gets another round."""
    seeds = [Seed(url) for url in plan.starts]
    last_round = FetchRound(stop=None, traps=plan.crawl.notes.traps)
    respelled_ids: set[int] = set()
    while seeds and not last_round.stop:
        last_round = crawler.fetch(plan, seeds, last_round.traps, needs_start=not crawler.request.only)
        while not last_round.stop and _respell_failures(db, plan, respelled_ids):
            last_round = crawler.fetch(plan, [], last_round.traps)
        seeds = second_look.behind_failed_starts(db, plan)
        _settle_depths(db, crawler, plan)
        shallow = visits.wrongly_too_deep(db, plan.crawl.id, plan.scope.max_depth)
        behind_silence = [] if last_round.stop else _behind_silent_links(db, plan)
        seeds += [Seed(page.url, page.depth, page.via_id) for page in shallow + behind_silence]
    if not last_round.stop and ways_in.has_waiting_checks(db, plan.crawl.id, plan.site.origin):
        return last_round._replace(stop=Stop.OUT_OF_TIME)  # pages may lie behind them
    return last_round


def _behind_silent_links(db: Store, plan: CrawlPlan) -> list[visits.PassedOver]:
    """One bad night at another origin must not drop the pages that it redirects to."""
    earlier = runs.previous_complete_crawl(db, plan.crawl)
    since = plan.crawl.started_at - REMEMBER_FAILING_DAYS * DAY_SECONDS
    return ways_in.keep_silent(db, plan.crawl.id, earlier.id, since) if earlier else []


def _respell_failures(db: Store, plan: CrawlPlan, respelled_ids: set[int]) -> bool:
    """A server may know only one of a URL's equal spellings. Queue the other, once, and say whether there was any."""
    lanes = {}
    for url in spellings.misspelt(db, plan.crawl.id):
        kind = LinkKind.IMAGE if url.role == Role.RESOURCE else LinkKind.LINK
        lane = plan.scope.decide(url.other, kind, is_followed=True, depth=url.depth, hops=0).lane
        if lane is not None and url.url_id not in respelled_ids:
            lanes[url.url_id] = lane
    spellings.respell(db, plan.crawl.id, lanes.items())
    respelled_ids.update(lanes)
    return bool(lanes)


def _look_again(db: Store, crawler: Crawler, plan: CrawlPlan, last_round: FetchRound) -> tuple[CrawlPlan, FetchRound]:
    """With the whole site seen, some of its answers are in doubt."""
    if crawler.request.only or last_round.stop:
        return plan, last_round
    for _ in range(_MAX_SECOND_LOOKS):
        stand_ins = second_look.requeue_doubtful(db, crawler, plan)
        if stand_ins is None:
            break
        plan = replace(plan, stand_ins=stand_ins)
        last_round = crawler.fetch(plan, [], last_round.traps)
        _settle_depths(db, crawler, plan)
        if last_round.stop:
            break
    return plan, last_round


def _probe_doubtful_urls(db: Store, crawler: Crawler, plan: CrawlPlan) -> None:
    if crawler.request.only or plan.site.is_folder:
        return
    has_soft_404s = not_found.mark_in_folders(db, crawler, plan)
    if random_redirects.mark_unsteady(db, crawler, plan) or has_soft_404s:
        _settle_depths(db, crawler, plan)


def _settle_depths(db: Store, crawler: Crawler, plan: CrawlPlan) -> None:
    settle_depths(db, plan.crawl, plan.starts, crawler.settings.crawl.follow_nofollow)


def _abandon(db: Store, plan: CrawlPlan) -> None:
    if not plan.is_resumed:  # a resumed one holds work that a later night may still use
        runs.drop_crawl(db, plan.crawl.id)
