"""Text that visitors were never meant to see: a server's warning, raw template code and lorem ipsum.

Each kind has a few plain strings, one of which it must hold. Most pages hold none, and cost no more than that search.
"""

import re
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode

from crawler.core.records import Detail
from crawler.crawl.extract.text import clean

_MAX_EVIDENCE_LENGTH = 200
# Where such text is quoted on purpose, is not shown, or waits for a script to fill it in.
_EXEMPT = (
    "pre,code,kbd,samp,tt,var,xmp,textarea,blockquote,q,noscript,math,[hidden],[class~=highlight],[class~=code],"
    "[class~=math],[v-cloak],[v-if],[v-for],[ng-app],[data-ng-app],[ng-cloak],#app"
)


class _Kind(NamedTuple):
    key: Literal["server_message", "template_code", "lorem_ipsum"]
    signs: tuple[str, ...]
    pattern: re.Pattern[str]


_SERVER_MESSAGES = (
    r"(?:Warning|Notice|Deprecated|Fatal error|Parse error): [^\n]{1,400}? in \S{1,300}\.\w{2,5} on line \d+",
    r"Stack trace:\s{0,9}#0 \S+",
    r'Traceback \(most recent call last\):\s{1,20}File "[^\n]*',
    r"SQLSTATE\[\w{5}\](?::| \[\d)[^\n]*",
    r"WordPress database error:? \[[^\n]*",
    r"Exception(?:: [^\n]{0,300}?)?\s{1,20}at [\w$.<>]{3,200}\([^\n]*",  # Java and .NET
)
_TEMPLATE_CODE = (
    r"(?<![\\{}^_$])\{\{ ?[$.]?[A-Za-z_][\w.]{2,80}(?: ?\|[^{}\n]{1,80})? ?\}\}(?!\})",
    r"\{%-? ?(?:if|for|end\w+|block|include|extends|load|url|trans|assign)\b[^%\n]{0,100}%\}",
    r"<%= ?[@\w][^%\n]{0,100}%>",
    r"<\?(?:php|=)\s[^\n]{1,100}?\?>",
)
_KINDS = (
    _Kind(
        "server_message",
        (" on line ", "Stack trace:", "Traceback (most", "SQLSTATE[", "WordPress database error", "Exception"),
        re.compile("|".join(_SERVER_MESSAGES)),
    ),
    _Kind("template_code", ("{{", "{%", "<%=", "<?"), re.compile("|".join(_TEMPLATE_CODE))),
    _Kind("lorem_ipsum", ("psum dolor", "psum Dolor"), re.compile(r"lorem\s+ipsum dolor[^\n]{0,40}", re.IGNORECASE)),
)


def leftovers(body: LexborNode) -> Detail:
    """Call it once scripts and styles have been taken out."""
    text = body.text()
    suspected = [kind for kind in _KINDS if _holds_any(text, kind.signs) and kind.pattern.search(text)]
    if not suspected:
        return {}
    shown = _text_outside_exempt(body)
    detail: Detail = {}
    for kind in suspected:
        if match := kind.pattern.search(shown):
            detail[kind.key] = clean(match[0])[:_MAX_EVIDENCE_LENGTH]
    return detail


def _holds_any(text: str, signs: tuple[str, ...]) -> bool:
    # To look for one character is many times quicker than to look for several.
    return any(sign[0] in text and sign in text for sign in signs)


def _text_outside_exempt(body: LexborNode) -> str:
    if body.parent and "ng-app" in body.parent.attributes:
        return ""
    exempt = {node.mem_id for node in body.css(_EXEMPT)}
    pieces = []
    waiting = [body]
    while waiting:
        node = waiting.pop()
        if node.mem_id in exempt:
            pieces.append("\n")
        elif node.tag == "-text":
            pieces.append(node.text_content or "")
        else:
            waiting += reversed(list(node.iter(include_text=True)))
    return "".join(pieces)
