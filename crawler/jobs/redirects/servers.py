"""Redirect rules in the words of each server. A rule that a server cannot express is refused, with the cause."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple
from urllib.parse import quote

from crawler.core.text import count
from crawler.core.urls import is_web, origin_of, upper_escapes
from crawler.jobs.redirects.rules import RedirectRule, Unwritten
from crawler.jobs.redirects.spelling import pattern_of, server_form

ServerName = Literal["nginx", "apache", "netlify", "cloudflare"]

_NGINX_WORD_BYTES = 4_000  # it reads its settings through a buffer of 4,096
_APACHE_LINE_BYTES = 8_000  # a line of .htaccess, and a request, may have 8,190
_CLOUDFLARE_LINE_CHARACTERS = 1_000
_CLOUDFLARE_RULES = 2_000
_NGINX_PATH = 'if ($request_uri ~ "^(?<nightmap_path>[^?]*)") { }'  # `set` would escape each % in a capture

_UNSAFE_IN_A_TARGET = re.compile(r"[^A-Za-z0-9\-._~!$&'()*+,;=:@/?%#\[\]]|%(?![0-9A-Fa-f]{2})")
_HAS_ONE_SPELLING = re.compile(r"[A-Za-z0-9/._-]+(?:\?[A-Za-z0-9._&=+-]+)?")
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})|%00")
_WILDCARD = re.compile(r"\*|:(?=[A-Za-z_])|(?<=/):")  # in _redirects, a splat or a placeholder


class _InexpressibleError(Exception):
    pass


class _Server(NamedTuple):
    use: str
    write: Callable[[RedirectRule], str]
    first_lines: tuple[str, ...] = ()
    most_rules: int | None = None


def write_rules(name: ServerName, rules: Sequence[RedirectRule]) -> tuple[str, list[Unwritten]]:
    """The file's text. No two rules match one URL, so their order matters only to a server that takes just so many."""
    server = _SERVERS[name]
    written: list[str] = []
    unwritten = []
    for rule in rules:
        try:
            if len(written) == server.most_rules:
                raise _InexpressibleError(f"{name} takes only {server.most_rules:,} rules in this file")
            written.append(server.write(rule))
        except _InexpressibleError as error:
            unwritten.append(Unwritten(rule.pair, str(error)))
    heading = f"# {count(len(written), 'redirect')} from nightmap. {server.use}"
    return "\n".join([heading, *server.first_lines, *written, ""]), unwritten


def _nginx(rule: RedirectRule) -> str:
    """A `map` ignores case and needs its sizes set. A `location` takes its path from the site's own handler.

    Only $request_uri stays as it is through `index` and `try_files`, so that /a/index.html can lead to /a/.
    """
    condition = _nginx_condition(rule)
    target = _target(rule).replace("$", "%24")  # nginx has no escape for it
    if _passes_query_on(rule):
        target += "$is_args$args"
    if max(len(condition), len(target)) > _NGINX_WORD_BYTES:
        raise _InexpressibleError("it or its target is too long for nginx's settings")
    return f'if ({condition}) {{ return 301 "{target}"; }}'


def _nginx_condition(rule: RedirectRule) -> str:
    """Each request meets every rule, so a URL that has only one spelling is spared the slower pattern."""
    subject = "$request_uri" if _is_exact(rule) else "$nightmap_path"
    if _HAS_ONE_SPELLING.fullmatch(rule.old):
        return f'{subject} = "{rule.old}"'
    return f'{subject} ~ "^{_pattern(rule, "nginx")}$"'


def _apache(rule: RedirectRule) -> str:
    """Only THE_REQUEST is the same in a virtual host and in .htaccess, and after DirectoryIndex or another rewrite."""
    if "%2F" in server_form(rule.old).partition("?")[0]:
        raise _InexpressibleError("Apache answers 404 to %2F in a path before it reads any rule")
    end = r"\??\s" if _is_exact(rule) else r"[?\s]"
    pattern = rf"^\S+\s{_pattern(rule, 'Apache')}{end}"
    target = re.sub(r"[$%]", r"\\\g<0>", _target(rule))
    if max(len(pattern), len(target)) > _APACHE_LINE_BYTES:
        raise _InexpressibleError("it or its target is too long for Apache's settings")
    flags = "R=301,L,NE" if _passes_query_on(rule) else "R=301,L,NE,QSD"
    return f'RewriteCond %{{THE_REQUEST}} "{pattern}"\nRewriteRule ^ "{target}" [{flags}]'


def _netlify(rule: RedirectRule) -> str:
    if rule.has_slash_twin:
        raise _InexpressibleError("Netlify cannot tell it from the same path with or without a last slash")
    return _line_of_redirects(rule)


def _cloudflare(rule: RedirectRule) -> str:
    line = _line_of_redirects(rule)
    if len(line) > _CLOUDFLARE_LINE_CHARACTERS:
        raise _InexpressibleError(f"Cloudflare takes only {_CLOUDFLARE_LINE_CHARACTERS:,} characters in a rule")
    return line


def _line_of_redirects(rule: RedirectRule) -> str:
    if "?" in rule.old:
        raise _InexpressibleError("_redirects cannot match one exact query")
    if rule.has_live_queries:
        raise _InexpressibleError("in _redirects it would also catch the new site's pages at that path with a query")
    if _WILDCARD.search(rule.old):
        raise _InexpressibleError("_redirects would take its * or :name for a wildcard")
    return f"{upper_escapes(rule.old)} {_target(rule, also_escaped=_WILDCARD)} 301"


def _is_exact(rule: RedirectRule) -> bool:
    """Otherwise it holds with any query, such as a campaign's."""
    return rule.has_queries or "?" in rule.old


def _passes_query_on(rule: RedirectRule) -> bool:
    return not _is_exact(rule) and "?" not in rule.new and "#" not in rule.new


def _pattern(rule: RedirectRule, server: str) -> str:
    if _BAD_ESCAPE.search(rule.old.partition("?")[0]):
        raise _InexpressibleError(f"{server} refuses a path with %00 or a lone % before it reads any rule")
    return pattern_of(server_form(rule.old))


def _target(rule: RedirectRule, also_escaped: re.Pattern[str] | None = None) -> str:
    origin = origin_of(rule.new) if is_web(rule.new) else ""
    if not re.fullmatch(r"[\w.:/\[\]-]*", origin):
        raise _InexpressibleError("its target's host has a sign that no host name can have")
    rest = _UNSAFE_IN_A_TARGET.sub(_escape, rule.new.removeprefix(origin))
    return origin + (also_escaped.sub(_escape, rest) if also_escaped else rest)


def _escape(match: re.Match[str]) -> str:
    return quote(match[0], safe="")


_SERVERS: dict[ServerName, _Server] = {
    "nginx": _Server("Include this file in the site's server block.", _nginx, (_NGINX_PATH,)),
    "apache": _Server(
        "Include this file in the site's virtual host, or put it first in .htaccess.", _apache, ("RewriteEngine On",)
    ),
    "netlify": _Server("Put these lines first in _redirects.", _netlify),
    "cloudflare": _Server("Put these lines first in _redirects.", _cloudflare, most_rules=_CLOUDFLARE_RULES),
}
