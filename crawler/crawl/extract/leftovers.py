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


class _Form(NamedTuple):
    character: str  # one that it must hold, and that prose seldom does
    sign: str  # a string that it must hold
    pattern: str


_LOREM_IPSUM = r"(?i)lorem\s+ipsum dolor[^\n]{0,40}"
_PHP_LEVELS = "Warning|Notice|Deprecated|Fatal error|Parse error"
_FORMS: dict[Literal["server_message", "template_code", "lorem_ipsum"], list[_Form]] = {
    "server_message": [
        _Form(":", " on line ", rf"(?:{_PHP_LEVELS}): [^\n]{{1,400}}? in \S{{1,300}}\.\w{{2,5}} on line \d+"),
        _Form("#", "Stack trace:", r"Stack trace:\s{0,9}#0 \S+"),
        _Form('"', "Traceback (most", r'Traceback \(most recent call last\):\s{1,20}File "[^\n]*'),
        _Form("[", "SQLSTATE[", r"SQLSTATE\[\w{5}\](?::| \[\d)[^\n]*"),
        _Form("[", "WordPress database error", r"WordPress database error:? \[[^\n]*"),
        _Form("(", "Exception", r"Exception(?:: [^\n]{0,300}?)?\s{1,20}at [\w$.<>]{3,200}\([^\n]*"),  # Java and .NET
    ],
    "template_code": [
        _Form("{", "{{", r"(?<![\\{}^_$])\{\{ ?[$.]?[A-Za-z_][\w.]{2,80}(?: ?\|[^{}\n]{1,80})? ?\}\}(?!\})"),
        _Form("{", "{%", r"\{%-? ?(?:if|for|end\w+|block|include|extends|load|url|trans|assign)\b[^%\n]{0,100}%\}"),
        _Form("<", "<%=", r"<%= ?[@\w][^%\n]{0,100}%>"),
        _Form("<", "<?", r"<\?(?:php|=)\s[^\n]{1,100}?\?>"),
    ],
    "lorem_ipsum": [_Form("p", "psum dolor", _LOREM_IPSUM), _Form("D", "psum Dolor", _LOREM_IPSUM)],
}


def leftovers(body: LexborNode) -> Detail:
    """Call it once scripts and styles have been taken out."""
    text = body.text()
    suspected = [kind for kind, forms in _FORMS.items() if _first_match(forms, text)]
    if not suspected:
        return {}
    shown = _text_outside_exempt(body)
    detail: Detail = {}
    for kind in suspected:
        if match := _first_match(_FORMS[kind], shown):
            detail[kind] = clean(match[0])[:_MAX_EVIDENCE_LENGTH]
    return detail


def _first_match(forms: list[_Form], text: str) -> re.Match[str] | None:
    patterns = [form.pattern for form in forms if form.character in text and form.sign in text]
    matches = [match for pattern in patterns if (match := re.search(pattern, text))]
    return min(matches, key=re.Match.start, default=None)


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
