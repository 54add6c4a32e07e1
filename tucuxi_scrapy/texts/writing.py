"""Writes a block as text and as Markdown, in which a page's text is never markup."""

import re
from html import escape

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

from tucuxi_scrapy.texts.inline import single_spaced
from tucuxi_scrapy.texts.model import Kind, Paragraph
from tucuxi_scrapy.texts.tree import HEADINGS, Element

_OPTIONS = ConversionOptions(
    autolinks=False,
    br_in_tables=True,
    bullets="-",
    compact_tables=True,
    extract_metadata=False,
    newline_style="backslash",
    preprocessing=PreprocessingOptions(enabled=False),
)
_KINDS: dict[str, Kind] = {
    "dt": "term",
    "ul": "list",
    "ol": "list",
    "table": "table",
    "pre": "code",
    "blockquote": "quote",
}
_KINDS |= dict.fromkeys(HEADINGS, "heading")
_SEPARATORS = {"tr": " | ", **dict.fromkeys(("ul", "ol", "li", "table", "blockquote"), "\n")}

# The converter escapes either too little or every hyphen and stop. So signs that would be markup
# pass through it as Unicode's noncharacters, which are meant for such use.
_SIGNS = "\\`*_[]<>&~$!#"
_STAND_INS = {sign: chr(0xFDD0 + number) for number, sign in enumerate(_SIGNS)}
_ESCAPED = str.maketrans({stand_in: f"\\{sign}" for sign, stand_in in _STAND_INS.items()})
_MARKUP = re.compile(r"[\\`*\[\]~]|(?<![^\W_])_|_(?![^\W_])|<(?! )|&(?=#?\w+;)|\$(?![\d ])|[!#]\Z")


def paragraph_of(block: Element) -> Paragraph:
    text = _text(block)
    linked = sum(len(_text(inner)) for inner in block.descendants() if inner.tag == "a")
    return Paragraph(
        text,
        _KINDS.get(block.tag, "text"),
        int(block.tag[1]) if block.tag in HEADINGS else 0,
        round(min(linked / max(len(text), 1), 1), 2),
        block.get("id"),
        (convert(_html(block), _OPTIONS).content or "").strip("\n").translate(_ESCAPED),
    )


def plain_paragraph(text: str, tag: str = "p") -> Paragraph:
    return paragraph_of(Element(tag, [single_spaced(text).strip()], is_block=True))


def _text(node: Element | str) -> str:
    if isinstance(node, str):
        return node
    parts = list(map(_text, node.children))
    if node.tag in ("td", "th"):
        return " ".join("".join(parts).split())
    if node.tag == "tr":
        return " | ".join(parts) if any(parts) else ""
    text = _SEPARATORS.get(node.tag, "").join(filter(None, parts))
    return text.strip() if node.tag in ("p", "dt", *HEADINGS) else text


def _html(node: Element | str, is_code: bool = False) -> str:
    if isinstance(node, str):
        text = node if is_code else _MARKUP.sub(lambda sign: _STAND_INS[sign[0]], node)
        return escape(text).replace("\n", "<br>")
    if node.tag == "pre":
        language = node.get("data-language") and f"language-{node.get('data-language')}"
        return f'<pre><code class="{language}">{escape(_text(node))}</code></pre>'
    inner = "".join(_html(child, is_code or node.tag == "code") for child in node.children)
    if node.tag == "dt":
        return f"<p><strong>{re.sub('</?strong>', '', inner)}</strong></p>"
    if (
        node.tag == "li"
        and [block.tag for block in node.elements()].count("p") == 1
        and inner.startswith("<p>")
    ):
        inner = inner.removeprefix("<p>").replace("</p>", "", 1)  # so that the list has no empty lines
    attributes = "".join(
        f' {name}="{escape(value)}"' for name, value in node.attributes.items() if name != "id"
    )
    return f"<img{attributes}>" if node.tag == "img" else f"<{node.tag}{attributes}>{inner}</{node.tag}>"
