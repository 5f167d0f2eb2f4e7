"""Text that visitors were never meant to see: a server's warning, raw template code and lorem ipsum.

Each form is sought by one character, then by a plain string, and only then by its pattern, since each search is many
times slower than the one before.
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


_Kind = Literal["server_message", "template_code", "lorem_ipsum"]


class _Form(NamedTuple):
    kind: _Kind
    character: str  # one that it must hold, and that prose seldom does
    sign: str  # a string that it must hold
    pattern: re.Pattern[str]


def _forms(kind: _Kind, *forms: tuple[str, str, str]) -> list[_Form]:
    return [_Form(kind, character, sign, re.compile(pattern)) for character, sign, pattern in forms]


_FORMS = [
    *_forms(
        "server_message",
        (
            ":",
            " on line ",
            r"(?:Warning|Notice|Deprecated|Fatal error|Parse error): [^\n]{1,400}? in \S{1,300}\.\w{2,5} on line \d+",
        ),
        ("#", "Stack trace:", r"Stack trace:\s{0,9}#0 \S+"),
        ('"', "Traceback (most", r'Traceback \(most recent call last\):\s{1,20}File "[^\n]*'),
        ("[", "SQLSTATE[", r"SQLSTATE\[\w{5}\](?::| \[\d)[^\n]*"),
        ("[", "WordPress database error", r"WordPress database error:? \[[^\n]*"),
        ("(", "Exception", r"Exception(?:: [^\n]{0,300}?)?\s{1,20}at [\w$.<>]{3,200}\([^\n]*"),  # Java and .NET
    ),
    *_forms(
        "template_code",
        ("{", "{{", r"\{\{(?<![\\{}^_$]..) ?[$.]?[A-Za-z_][\w.]{2,80}(?: ?\|[^{}\n]{1,80})? ?\}\}(?!\})"),
        ("{", "{%", r"\{%-? ?(?:if|for|end\w+|block|include|extends|load|url|trans|assign)\b[^%\n]{0,100}%\}"),
        ("<", "<%=", r"<%= ?[@\w][^%\n]{0,100}%>"),
        ("<", "<?", r"<\?(?:php|=)\s[^\n]{1,100}?\?>"),
    ),
    *_forms(
        "lorem_ipsum",
        ("p", "psum dolor", r"(?i)lorem\s+ipsum dolor[^\n]{0,40}"),
        ("D", "psum Dolor", r"(?i)lorem\s+ipsum dolor[^\n]{0,40}"),
    ),
]


def leftovers(body: LexborNode) -> Detail:
    """Call it once scripts and styles have been taken out."""
    text = body.text()
    suspected = [form for form in _FORMS if form.character in text and form.sign in text and form.pattern.search(text)]
    if not suspected:
        return {}
    shown = _text_outside_exempt(body)
    matches = [(form.kind, match) for form in suspected if (match := form.pattern.search(shown))]
    detail: Detail = {}
    for kind, match in sorted(matches, key=lambda found: found[1].start()):
        detail.setdefault(kind, clean(match[0])[:_MAX_EVIDENCE_LENGTH])
    return detail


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
