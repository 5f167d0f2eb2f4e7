from collections import Counter

import pytest

from crawler.config.model import Allowance, GateSettings
from crawler.core.records import Shift
from crawler.publish.limits import Batch, Turnover, excess
from crawler.publish.suggest import suggested_block

ALLOWED = Allowance(match="/p/", cause="gone", percent=10)
MAY_GROW = Allowance(match="/p/", cause="added", percent=80)
GONE, ADDED, NOINDEX = Shift.GONE, Shift.ADDED, Shift.UNINDEXABLE


def urls(count, shift, night=1, nights=1, folder="/p/", allowance=None):
    return Counter({Batch(shift, night, nights, "", folder, allowance): count})


def turnover(batches):
    return Turnover(batches, 1000, folders={"/p/": 900, "/help/": 30}, allowances={ALLOWED: 900, MAY_GROW: 900})


@pytest.mark.parametrize(
    ("batches", "removed", "added"),
    [
        (urls(50, GONE), 0, 0),
        (urls(51, GONE), 51, 0),
        (urls(30, GONE) + urls(30, NOINDEX), 60, 0),
        (urls(40, GONE) + urls(40, GONE, night=2), 0, 0),
        (urls(40, NOINDEX) + urls(40, NOINDEX, night=2), 80, 0),
        (urls(400, GONE) + urls(10, GONE, night=2), 400, 0),
        (urls(400, GONE, nights=14), 400, 0),
        (urls(15, GONE, folder="/help/"), 0, 0),
        (urls(16, GONE, folder="/help/"), 16, 0),
        (urls(90, GONE, allowance=ALLOWED), 0, 0),
        (urls(91, GONE, allowance=ALLOWED), 91, 0),
        (urls(90, GONE, allowance=ALLOWED) + urls(51, NOINDEX), 51, 0),
        (urls(171, GONE, nights=2, allowance=ALLOWED), 0, 0),
        (urls(172, GONE, nights=2, allowance=ALLOWED), 172, 0),
        (urls(1, GONE, nights=14, allowance=ALLOWED) + urls(200, GONE, allowance=ALLOWED), 201, 0),
        (urls(900, GONE, nights=14, allowance=ALLOWED), 900, 0),
        (urls(251, ADDED), 0, 251),
        (urls(200, ADDED) + urls(200, ADDED, night=2), 0, 0),
        (urls(300, ADDED, nights=4) + urls(300, GONE, nights=4, allowance=ALLOWED), 0, 0),
        (urls(90, GONE, allowance=ALLOWED) + urls(340, ADDED, night=2), 0, 0),
        (urls(90, GONE, allowance=ALLOWED) + urls(90, ADDED) + urls(340, ADDED, night=2), 0, 340),
        (urls(720, ADDED, allowance=MAY_GROW), 0, 0),
        (urls(721, ADDED, allowance=MAY_GROW), 0, 721),
    ],
)
def test_what_is_beyond_the_limits(batches, removed, added):
    beyond = excess(turnover(batches), GateSettings())
    assert (beyond.removed, beyond.added) == (removed, added)


@pytest.mark.parametrize(
    ("batches", "block"),
    [
        (urls(72, GONE), 'match = "/p/"\ncause = "gone"\npercent = 16'),
        (urls(72, GONE, folder=""), 'match = "/"\ncause = "gone"\npercent = 15'),
        (urls(360, ADDED), 'match = "/p/"\ncause = "added"\npercent = 80'),
        (urls(20, GONE, folder="/help/"), 'match = "/help/"\ncause = "gone"\npercent = 100'),
        (urls(10, GONE), None),
        (urls(72, NOINDEX), None),
        (urls(72, GONE) + urls(72, NOINDEX), None),
        (urls(500, GONE), None),
    ],
)
def test_a_block_is_suggested_only_for_turnover_that_it_lets_pass(batches, block):
    assert suggested_block(turnover(batches), GateSettings()) == (block and f"[[gate.allow]]\n{block}")
