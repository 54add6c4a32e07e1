"""Writes a block as text and as Markdown, in which a page's text is never markup."""

import re

from tucuxi_scrapy.texts.element import HEADINGS, Element
from tucuxi_scrapy.texts.inline import single_spaced, struck_out, tidy
from tucuxi_scrapy.texts.markup.tasks import TASK
from tucuxi_scrapy.texts.model import Kind, Paragraph
from tucuxi_scrapy.texts.spans import DOLLAR, backticks, delimited, escape_line_starts, inline_markdown

_KINDS: dict[str, Kind] = {
    "dt": "term",
    "ul": "list",
    "ol": "list",
    "table": "table",
    "pre": "code",
    "formula": "formula",
    "blockquote": "quote",
}
_KINDS |= dict.fromkeys(HEADINGS, "heading")
_SEPARATORS = {"tr": " | ", **dict.fromkeys(("ul", "ol", "li", "table", "blockquote"), "\n")}


def paragraph_of(block: Element) -> Paragraph:
    text = _text(block)
    linked = sum(len(_text(inner)) for inner in block.descendants() if inner.tag == "a")
    return Paragraph(
        text,
        _KINDS.get(block.tag, "text"),
        int(block.tag[1]) if block.tag in HEADINGS else 0,
        round(min(linked / max(len(text), 1), 1), 2),
        block.get("id") if block.tag in (*HEADINGS, "dt") else "",
        _with_dollars(_markdown(block)),
        _line_anchors(block),
        _entries(block),
    )


def plain_paragraph(text: str, tag: str = "p") -> Paragraph:
    return paragraph_of(Element(tag, [single_spaced(text).strip()], is_block=True))


def _text(node: Element | str) -> str:
    if isinstance(node, str):
        return node
    if node.tag == "math":
        return delimited(node)
    parts = list(map(_text, node.children))
    if node.tag == "del":
        return struck_out("".join(parts))
    if node.tag in ("td", "th"):
        return " ".join("".join(parts).split())
    if node.tag == "tr":
        return " | ".join(parts) if any(parts) else ""
    text = node.get(TASK) + _SEPARATORS.get(node.tag, "").join(filter(None, parts))
    return re.sub("  +", " ", text).strip() if node.tag in ("p", "dt", *HEADINGS) else text


def _rows_or_items(block: Element) -> list[Element]:
    return list(block.elements()) if block.tag in ("table", "ul", "ol") else []


def _entries(block: Element) -> list[tuple[int, str]]:
    entries, start = [], 0
    for entry in _rows_or_items(block):
        if text := _text(entry):
            entries.append((start, entry.get("id")))
            start += len(text) + 1
    return entries


def _line_anchors(block: Element) -> list[str]:
    anchors = [entry.get("id") for entry in _rows_or_items(block)]
    if not any(anchors):
        return [block.get("id")] if block.get("id") else []
    if block.tag == "table":
        anchors.insert(1, "")  # for the rule below the headings
    else:
        items, gap = _items(block)
        heights = ((item + gap).count("\n") for item in items)
        anchors = [anchor for anchor, height in zip(anchors, heights, strict=True) for _ in range(height)]
    return [block.get("id") or anchors[0], *anchors[1:]]


def _with_dollars(markdown: str) -> str:
    """Prices stay as they are, unless some dollar sign of the block could end a formula."""
    if re.search(rf"\S[${DOLLAR}]", re.sub(rf"^[^${DOLLAR}]*", "", markdown)):
        return markdown.replace(DOLLAR, "\\$")
    return re.sub(rf"{DOLLAR}(?![\d ])", r"\\$", markdown).replace(DOLLAR, "$")


def _markdown(block: Element) -> str:
    if block.tag in HEADINGS:
        title = re.sub(r"(^| )(#+)$", r"\1\\\2", inline_markdown(block.children))
        return f"{'#' * int(block.tag[1])} {title}" if title else ""
    if block.tag == "pre":
        code = _text(block)
        return f"{backticks(code, 3)}{block.get('data-language')}\n{code}\n{backticks(code, 3)}"
    if block.tag == "blockquote":
        return "\n".join(f"> {line}" if line else ">" for line in _blocks(block).split("\n"))
    if block.tag in ("ul", "ol"):
        items, gap = _items(block)
        return gap.join(items)
    if block.tag == "table":
        return _table(block)
    content = [Element("strong", tidy(_without_bold(block)))] if block.tag == "dt" else block.children
    return escape_line_starts(inline_markdown([*content]))


def _without_bold(element: Element) -> list[Element | str]:
    found: list[Element | str] = []
    for child in element.children:
        if isinstance(child, str):
            found.append(child)
        else:
            inner = _without_bold(child)
            found += inner if child.tag == "strong" else [Element(child.tag, inner, child.attributes)]
    return found


def _blocks(parent: Element) -> str:
    written = []
    for before, block in zip([None, *parent.elements()], parent.elements(), strict=False):
        is_sublist = parent.tag == "li" and block.tag in ("ul", "ol") and block.get("start") in ("", "1")
        if before:
            written.append("\n" if is_sublist and before.tag in ("p", "dt") else "\n\n")
        written.append(_markdown(block))
    return "".join(written)


def _items(block: Element) -> tuple[list[str], str]:
    """A list's items, and what goes between them."""
    items = []
    for number, item in enumerate(block.elements(), int(block.get("start") or 1)):
        marker = f"{min(number, 999_999_999)}. " if block.tag == "ol" else "- "
        items.append(marker + item.get(TASK) + re.sub(r"\n(?!\n)", "\n" + " " * len(marker), _blocks(item)))
    is_loose = any("\n\n" in item or "```" in item for item in items)
    return items, "\n\n" if is_loose else "\n"


def _table(table: Element) -> str:
    rows = [
        [inline_markdown(cell.children, "<br>").replace("|", "\\|") for cell in row.elements()]
        for row in table.elements()
    ]
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
