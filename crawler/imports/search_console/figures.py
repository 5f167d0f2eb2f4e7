"""Find clicks, impressions and position among a table's columns."""

import re
from typing import NamedTuple

from crawler.core.tables import Row
from crawler.imports.search_console.cells import decimal, is_rate, whole_number

_CLICKS = re.compile(
    r"\bclic|\bcliq|klic?k|kattint|t.klama|nhấp|клик|клік|κλικ|クリック|클릭|点击|點擊|คลิก", re.IGNORECASE
)
_IMPRESSIONS = re.compile(
    r"impres|vertoning|visning|wyświetl|zobrazen|gösterim|tayangan|показ|表示|노출|展示|曝光", re.IGNORECASE
)
_POSITION = re.compile(r"po[sz][iíy]|konum|позиц|順位|순위|排名|排序", re.IGNORECASE)
# With all four metrics ticked: alone, or in compare mode with the other period's, and perhaps the difference.
_COLUMNS_FOR_EACH_METRIC = (1, 2, 3)


class Figures(NamedTuple):
    clicks: int
    impressions: int | None
    position: float | None


class Metrics(NamedTuple):
    """The place of each in a row. In compare mode that is the first of its pair, which is of the later period."""

    clicks: int
    impressions: int | None
    position: int | None

    def of(self, row: Row) -> Figures | None:
        """None if its clicks are no number."""
        clicks = whole_number(_cell(row, self.clicks))
        if clicks is None:
            return None
        position = decimal(_cell(row, self.position)) or None
        return Figures(clicks, whole_number(_cell(row, self.impressions)), position)


def metrics_of(headings: list[str], rows: list[Row]) -> Metrics | None:
    """By their names or, in a language that is not known here, by Google's order. None if it has no clicks."""
    by_order = _by_order(rows)
    clicks = _place_of(_CLICKS, headings)
    if clicks is None or (by_order and by_order.clicks == clicks):
        return by_order
    return Metrics(clicks, _place_of(_IMPRESSIONS, headings), _place_of(_POSITION, headings))


def _by_order(rows: list[Row]) -> Metrics | None:
    """The order is clicks, impressions, their rate, and position."""
    width = max((place for row in rows for place, cell in enumerate(row.cells) if cell), default=0)
    step, rest = divmod(width, 4)
    if rest or step not in _COLUMNS_FOR_EACH_METRIC:
        return None
    rates = sum(is_rate(_cell(row, 1 + 2 * step)) for row in rows)
    return Metrics(1, 1 + step, 1 + 3 * step) if 2 * rates > len(rows) else None


def _place_of(name: re.Pattern[str], headings: list[str]) -> int | None:
    return next((place for place, heading in enumerate(headings) if place and name.search(heading)), None)


def _cell(row: Row, place: int | None) -> str:
    return row.cells[place] if place is not None and place < len(row.cells) else ""
