"""A week of a busy site's access log, in the combined format. Its addresses are those kept for benchmarks."""

import random
import time
from pathlib import Path

GOOGLEBOT_RANGE = "198.19.0.0/24"
LINES_FOR_EACH_GOOGLEBOT = 16  # with the other crawlers, an eighth of the lines; a real log of 2015 had a twelfth
_START_SECOND = 1_750_000_000
_WEEK_SECONDS = 7 * 86_400
_PAGES = 100_000
_BROWSERS = 5_000
_GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
_OTHER_CRAWLERS = [f"Mozilla/5.0 (compatible; {name}/2.0)" for name in ("bingbot", "GPTBot", "ClaudeBot", "AhrefsBot")]
_STATUSES = [200] * 16 + [304, 304, 301, 404]


def write(path: Path, lines: int) -> None:
    draw = random.Random(1)
    with path.open("w") as file:
        for number in range(lines):
            stamp = time.gmtime(_START_SECOND + number * _WEEK_SECONDS // lines)
            address, referer, agent = _client(number, draw)
            file.write(
                f'{address} - - [{time.strftime("%d/%b/%Y:%H:%M:%S", stamp)} +0000] "GET {_target(draw)} HTTP/1.1" '
                f'{draw.choice(_STATUSES)} {draw.randrange(90_000)} "{referer}" "{agent}"\n'
            )


def _client(number: int, draw: random.Random) -> tuple[str, str, str]:
    if number % LINES_FOR_EACH_GOOGLEBOT == 0:
        return f"198.19.0.{draw.randrange(256)}", "-", _GOOGLEBOT
    if number % LINES_FOR_EACH_GOOGLEBOT == 1:
        return f"198.19.1.{draw.randrange(256)}", "-", draw.choice(_OTHER_CRAWLERS)
    build = _popular(_BROWSERS, draw)
    agent = (
        f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.{build}.0 "
        "Safari/537.36"
    )
    return f"198.18.{draw.randrange(256)}.{draw.randrange(256)}", f"http://localhost{_target(draw)}", agent


def _target(draw: random.Random) -> str:
    page = _popular(_PAGES, draw)
    query = f"?colour={page % 7}" if draw.random() < 0.1 else ""
    return f"/shop/{page % 50}/product-{page}{query}"


def _popular(choices: int, draw: random.Random) -> int:
    """Low numbers are far more common, as a site's best pages are."""
    return int(choices * draw.random() ** 3)
