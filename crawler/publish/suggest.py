"""Find the [[gate.allow]] block under which a held night's turnover would have passed."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Literal

from crawler.config.model import Allowance, GateSettings
from crawler.core.records import Shift
from crawler.publish.limits import Batch, Batches, Turnover, excess, nightly_share

_MOST_OF_A_SITE = 0.3  # to lose more than this in a night is no site's normal turnover
_WHOLE_SITE = "/"


def suggested_block(turnover: Turnover, settings: GateSettings) -> str | None:
    """For the folder that changed most, if that is enough, or else for the whole site."""
    beyond = excess(turnover, settings)
    if not beyond.removed and not beyond.added:
        return None
    shift = Shift.GONE if beyond.removed else Shift.ADDED
    by_folder = Counter[str]()
    for batch, urls in turnover.batches.items():
        if batch.shift is shift and batch.folder:
            by_folder[batch.folder] += urls
    for path in [*(folder for folder, _ in by_folder.most_common(1)), _WHOLE_SITE]:
        allowance = _allowance_that_clears(turnover, settings, shift, path)
        if allowance:
            lines = [f"{key} = {json.dumps(value)}" for key, value in allowance.model_dump().items()]
            return "\n".join(["[[gate.allow]]", *lines]).removesuffix(".0")
    return None


def _allowance_that_clears(turnover: Turnover, settings: GateSettings, shift: Shift, path: str) -> Allowance | None:
    def matches(batch: Batch) -> bool:
        return batch.shift is shift and path in (batch.folder, _WHOLE_SITE)

    size = turnover.folders.get(path, turnover.urls)
    by_night: dict[float, Batches] = defaultdict(Counter)
    for batch in filter(matches, turnover.batches):
        by_night[batch.noticed_at][batch] = turnover.batches[batch]
    share = max((nightly_share(night, size) for night in by_night.values()), default=0)
    if not share or (shift is Shift.GONE and (share == 1 or share * size > _MOST_OF_A_SITE * turnover.urls)):
        return None

    cause: Literal["gone", "added"] = "gone" if shift is Shift.GONE else "added"
    percent = _with_room(share, size)
    allowance = Allowance(match=path, cause=cause, percent=min(percent, 100) if shift is Shift.GONE else percent)
    batches: Batches = Counter()
    for batch, urls in turnover.batches.items():
        batches[batch._replace(allowance=allowance) if matches(batch) else batch] += urls
    beyond = excess(replace(turnover, batches=batches, allowances={**turnover.allowances, allowance: size}), settings)
    return None if beyond.removed or beyond.added else allowance


def _with_room(share: float, size: int) -> int:
    """A percentage with room for a busy night. Small counts vary most, by some multiple of their square root."""
    urls = share * size
    return math.ceil(100 * max(2 * urls, urls + 4 * math.sqrt(urls)) / size)
