"""Turns a paragraph's Markdown into HTML, in which a page's text stays text and nothing is loaded."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from html import unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin

from tucuxi_scrapy.texts.model import Paragraph

Highlighter = Callable[[str, int], Markup]
"""Gives the HTML of a stretch of text that is at this place in its page."""

HEADINGS_ABOVE = 2  # the console's own
MAX_TYPESET = 2000  # characters of a formula

_OWN_TAGS = ("<br>", "<del>", "</del>")  # which `texts` writes where Markdown has no sign
_AROUND_TEXT = {
    "text": Markup("{}"),
    "html_inline": Markup("{}"),
    "code_inline": Markup("<code>{}</code>"),
    "fence": Markup('<pre dir="auto"><code>{}</code></pre>'),
}
_MATHML_ATTRIBUTES = {"display", "mathvariant", "stretchy", "accent", "linethickness", "columnalign", "width"}
_defines_macro = re.compile(r"\\(?:def|let|(?:re)?new[a-z]+|Declare)").search  # which may expand without end


def unmarked(text: str, place: int) -> Markup:
    return escape(text)


def html_of(paragraph: Paragraph, place: int = 0, highlight: Highlighter = unmarked) -> Markup:
    tokens = _parser().parse(paragraph.markdown)
    read, is_linked = 0, False
    for token in _flattened(tokens):
        if token.type == "html_inline" and token.content in _OWN_TAGS:
            continue
        if token.type in _AROUND_TEXT:
            text = token.content.removesuffix("\n")
            start, read = _located(text, paragraph.text, read)
            _replace(token, _AROUND_TEXT[token.type].format(highlight(text, place + start)))
        elif token.tag == "math":
            _, read = _located(token.content, paragraph.text, read)
            _replace(token, _formula(token.content, is_displayed=token.markup == "$$"))
        elif token.type == "image":
            _replace(token, _image(token, is_linked))
        elif token.tag == "a":
            is_linked = token.nesting == 1
            token.attrs |= {"rel": "noreferrer noopener"} if is_linked else {}
        elif token.level == 0 and token.nesting == 1:
            token.attrs["dir"] = "auto"
        if token.type.startswith("heading"):
            token.tag = f"h{min(int(token.tag[1]) + HEADINGS_ABOVE, 6)}"
    return Markup(_parser().renderer.render(tokens, _parser().options, {}))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True}).use(
        dollarmath_plugin, allow_space=False, double_inline=True
    )
    parser.disable(["html_block", "math_block", "reference", "code"])
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll" tabindex="0" dir="auto"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


def _flattened(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from (token.children or []) if token.type == "inline" else [token]


def _replace(token: Token, html: Markup) -> None:
    token.type, token.content = "html_inline", str(html)


def _located(part: str, text: str, read: int) -> tuple[int, int]:
    """Where it starts and ends in the text, of which so much has been read."""
    if (found := text.find(words := part.strip(), read)) < 0:
        return read, read
    return found - part.index(words), found + len(words)


def _image(token: Token, is_linked: bool) -> Markup:
    """It is named, as loading it would contact its host."""
    alt = "".join(child.content for child in token.children or [])
    name = f"[Image: {alt}]" if alt else "[Image]"
    if is_linked or not token.attrs["src"]:
        return Markup('<span class="image">{}</span>').format(name)
    return Markup('<a class="image" href="{}" rel="noreferrer noopener">{}</a>').format(
        token.attrs["src"], name
    )


def _formula(tex: str, is_displayed: bool) -> Markup:
    shown = _typeset(tex, is_displayed) or Markup("<code>{}</code>").format(tex)
    classes = "formula displayed" if is_displayed else "formula"
    return Markup('<span class="{}" dir="ltr" title="{}">{}</span>').format(classes, tex, shown)


def _typeset(tex: str, is_displayed: bool) -> Markup | None:
    """None unless all of it is understood."""
    if len(tex) > MAX_TYPESET or _defines_macro(tex):
        return None
    tex = re.sub(r"\\arg\b", r"\\operatorname{arg}", tex).replace("{aligned}", "{align*}")  # which it lacks
    try:
        math = convert_to_element(tex, display="block" if is_displayed else "inline")
        is_understood = not any(re.match(r"\\[A-Za-z]|&$", text) for text in math.itertext())
        return _mathml(math) if is_understood else None
    except Exception:  # its errors have no common base
        return None


def _mathml(element: Element) -> Markup:
    """The library's own writer leaves text unescaped, and lets TeX set links and styles."""
    kept = (pair for pair in element.items() if pair[0] in _MATHML_ATTRIBUTES)
    attributes = Markup().join(Markup(' {}="{}"').format(*pair) for pair in kept)
    content = Markup().join([unescape(element.text or ""), *map(_mathml, element)])
    return Markup("<{0}{1}>{2}</{0}>").format(element.tag, attributes, content)
