"""XHTML respelt, so that an HTML parser builds the tree that a browser's XML parser would."""

import re
from html import escape

_VOID = "area|base|basefont|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr"
_differences = re.compile(
    rf"""<!--.*?(?:-->|\Z)
      | <(?P<raw>script|style)\b[^<>]*+(?<!/)>.*?(?:</(?P=raw)|\Z)
      | <!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)
      | <(?!(?:{_VOID})[\s/])(?P<empty>[\w:-]++)(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+(?<=/)>""",
    re.DOTALL | re.VERBOSE | re.IGNORECASE,
).sub


def as_html(xhtml: str) -> str:
    """In HTML, `<script/>` would swallow the rest of the page. Markup that is not well formed passes."""
    return _differences(_respelt, xhtml)


def _respelt(found: re.Match[str]) -> str:
    if name := found["empty"]:
        return f"{found[0][:-2]}></{name}>"
    return found[0] if found["text"] is None else escape(found["text"], quote=False)
