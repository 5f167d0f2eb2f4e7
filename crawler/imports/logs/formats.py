"""Read one line of an access log, in whichever format it is."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson


class AccessLine(NamedTuple):
    """A field that the format lacks is ""."""

    second: int  # since 1970
    host: str
    address: str  # several, with commas, where X-Forwarded-For is logged in its place
    forwarded_for: str
    method: str
    target: str  # as logged: a path and query, a whole URL, or junk
    status: str  # three digits
    referer: str
    agent: str


MAX_AGENT_LENGTH = 512  # of what is searched for a crawler's name

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_VIRTUAL_HOST = r"(?:([^ ]++)(?<!,) (?=[0-9a-fA-F]*+[.:]))?"  # if an address follows it
_COMBINED = re.compile(
    rf"{_VIRTUAL_HOST}([^ ]++(?:(?<=,) [^ ]++)*+) [^\[]*+\[([^\]]++)\] "
    r'"([^"]*+)" ([0-9]{3}) [-0-9]++'
    r'(?: "([^"]*+)" "([^"]*+)"|(?! "[^"]*+(?:" "|$)))(.*)'  # no agent at all, but not half of one
)
_ADDRESSES = r"[0-9a-fA-F]*+[.:][0-9a-fA-F.:, \[\]]++"
# Most lines are like this. Its groups are the host, the minute and the agent, which show whether the rest is wanted.
USUAL_LINE = re.compile(
    rf'{_VIRTUAL_HOST}[^ ]++ - [^ ]++ \[(.{{17}}):[0-5][0-9] [-+][0-9]{{4}}\] "[A-Z]++ /[^"]*+" [0-9]{{3}} [-0-9]++ '
    rf'"[^"]*+" "([^"]{{0,{MAX_AGENT_LENGTH}}}+)"(?: "(?:-|{_ADDRESSES})")?'
)
_FORWARDED_FOR = re.compile(rf'^ "({_ADDRESSES})"|\b(?:xff|(?:http_)?(?:x_)?forwarded_for)="({_ADDRESSES})"')
_ADDED_HOST = re.compile(
    rf'(?:^(?: "(?:-|{_ADDRESSES})")? | (?:v?host|server_name)=)"?((?:[\w-]++\.)++[a-zA-Z]++)(?::\d++)?(?:"| |$)'
)
_ALB = re.compile(
    r'[a-z0-9]++ (\d{4}-[^ ]++) [^ ]++ ([^ ]++) (?:[^ ]++ ){4}([0-9]{3}) (?:[^ ]++ ){3}"([^"]*+)" "([^"]*+)"'
)
_STATUS = re.compile("[0-9]{3}")

# What each fact is called by Caddy, Traefik, Cloudflare, nginx's variables and W3C, in lower case. The best is first.
_TIME = ("ts", "startutc", "edgestarttimestamp", "time_iso8601", "time_local", "timestamp", "@timestamp", "time")
_HOST = ("host", "requesthost", "clientrequesthost", "http_host", "server_name", "x-host-header", "cs-host")
_ADDRESS = ("client_ip", "remote_ip", "clienthost", "clientip", "remote_addr", "c-ip")
_FORWARDED = ("x-forwarded-for", "request_x-forwarded-for", "http_x_forwarded_for", "cs(x-forwarded-for)")
_METHOD = ("method", "requestmethod", "clientrequestmethod", "request_method", "cs-method")
_TARGET = ("request_uri", "uri", "requestpath", "clientrequesturi", "cs-uri", "cs-uri-stem")
_STATUS_NAMES = ("status", "downstreamstatus", "edgeresponsestatus", "sc-status")
_REFERER = ("referer", "request_referer", "clientrequestreferer", "http_referer", "cs(referer)")
_AGENT = (
    "user-agent",
    "request_user-agent",
    "clientrequestuseragent",
    "http_user_agent",
    "user_agent",
    "cs(user-agent)",
)
_LATEST_SECOND = 10**11  # a larger number counts parts of a second


class LineParser:
    """For one file, whose format may change on the way. `columns` are those of the last W3C `#Fields:` line."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns
        self._formats: list[Callable[[str], AccessLine | None]] = [_combined, _json, _alb, self._w3c]

    def parse(self, text: str) -> AccessLine | None:
        for read in self._formats:
            try:
                line = read(text)
            except (ValueError, OverflowError):
                continue
            if line:
                return line
        return None

    def note_directive(self, text: str) -> None:
        if text.startswith("#Fields:"):
            self.columns = text.lower().split()[1:]

    def _w3c(self, text: str) -> AccessLine | None:
        cells = text.split("\t") if "\t" in text else text.split()
        return _from_fields(dict(zip(self.columns, cells, strict=True)))


def _combined(text: str) -> AccessLine | None:
    if text[0] == "{":
        return None
    if "\\" in text:  # Apache's escapes, as nginx writes them
        text = text.replace("\\\\", r"\x5C").replace('\\"', r"\x22")
    match = _COMBINED.match(text)
    if not match:
        return None
    host, address, time, request, status, referer, agent, rest = match.groups("")
    method, _, target = request.partition(" ")
    forwarded_for = ""
    if rest:
        if forwarded := _FORWARDED_FOR.search(rest):
            forwarded_for = forwarded[1] or forwarded[2]
        if added := _ADDED_HOST.search(rest):
            host = added[1]
    target = target.partition(" HTTP/")[0]
    return AccessLine(_second_of(time), host, address, forwarded_for, method, target, status, referer, agent)


def _alb(text: str) -> AccessLine | None:
    match = _ALB.match(text.replace('\\"', r"\x22"))
    if not match:
        return None
    time, client, status, request, agent = match.groups()
    method, _, target = request.partition(" ")
    address = client.rpartition(":")[0]
    return AccessLine(_second_of(time), "", address, "", method, target.partition(" HTTP/")[0], status, "", agent)


def _json(text: str) -> AccessLine | None:
    if text[0] != "{":
        return None
    fields = {name.lower(): value for name, value in orjson.loads(text).items()}
    request = fields.get("request")
    if isinstance(request, dict):
        fields |= _caddy_headers(request.get("headers")) | request
    elif isinstance(request, str):
        method, _, target = request.partition(" ")
        fields |= {"method": method, "request_uri": target.partition(" HTTP/")[0]}
    return _from_fields(fields)


def _caddy_headers(headers: object) -> dict[str, object]:
    """Only those that are wanted: a visitor may send a header of any name, such as Status."""
    if not isinstance(headers, dict):
        return {}
    values = {name: headers.get(name) for name in ("User-Agent", "Referer", "X-Forwarded-For")}
    return {name.lower(): ",".join(map(str, value)) for name, value in values.items() if isinstance(value, list)}


def _from_fields(fields: Mapping[str, Any]) -> AccessLine | None:
    status, target, time = _first(fields, _STATUS_NAMES), _first(fields, _TARGET), _first(fields, _TIME)
    if not target or not _STATUS.fullmatch(status):
        return None
    if "date" in fields and "cs-uri-stem" in fields:
        time = f"{fields['date']}T{fields.get('time')}"
    query = fields.get("cs-uri-query", "-")
    if query != "-" and "?" not in target:
        target = f"{target}?{query}"
    if "x-edge-location" in fields:  # CloudFront escapes the percent signs of a URL once more
        target = re.sub("%25(?=[0-9A-Fa-f]{2})", "%", target)
    agent = _first(fields, _AGENT)
    return AccessLine(
        _second_of(time),
        _first(fields, _HOST),
        _first(fields, _ADDRESS),
        _first(fields, _FORWARDED).replace("+", " "),
        _first(fields, _METHOD),
        target,
        status,
        _first(fields, _REFERER),
        _unescaped(agent[:MAX_AGENT_LENGTH]),
    )


def _first(fields: Mapping[str, Any], names: tuple[str, ...]) -> str:
    for name in names:
        if name in fields:
            return str(fields[name])
    return ""


@lru_cache(maxsize=1024)
def _unescaped(agent: str) -> str:
    """CloudFront's are percent-encoded, twice in old files."""
    return unquote(unquote(agent))


@lru_cache(maxsize=4096)
def _second_of(time: str) -> int:
    """Raises ValueError. A time without a zone is in UTC, as W3C's are."""
    if time[2:3] == "/":  # 31/Dec/2026:09:12:12 +0000
        return _start_of_hour(time[:14], time[-5:]) + int(time[15:17]) * 60 + int(time[18:20])
    if ":" in time:
        moment = datetime.fromisoformat(time.replace("/", "-"))
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    number = int(time.partition(".")[0])
    while number > _LATEST_SECOND:
        number //= 1000
    return number


@lru_cache(maxsize=4096)
def _start_of_hour(hour: str, zone: str) -> int:
    """By our own table of months, since `strptime` would take the locale's."""
    month = _MONTHS.index(hour[3:6].lower()) + 1
    offset = zone if zone[0] in "+-" else "Z"
    return int(datetime.fromisoformat(f"{hour[7:11]}-{month:02}-{hour[:2]}T{hour[12:14]}:00{offset}").timestamp())
