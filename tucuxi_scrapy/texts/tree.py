"""What a reader can see of a page, as a tree that is shallow enough to walk by recursion.

What scripts and styles would show is made plain in it: a formula is `math` with its TeX, a note is a
`blockquote`, a tab begins with its label as a `dt`, and an image has its real address in `src`.
An SVG figure is an image too.
"""

import re
from itertools import groupby

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tucuxi_scrapy.texts.code import is_code_block, remove_line_numbers
from tucuxi_scrapy.texts.element import Element
from tucuxi_scrapy.texts.markup.figures import EMBEDDED, is_data_figure, svg_figure
from tucuxi_scrapy.texts.markup.formulas import (
    is_typeset_copy,
    mark_formulas,
    marked_formula,
    typesets_formulas,
)
from tucuxi_scrapy.texts.markup.images import resolve_images
from tucuxi_scrapy.texts.markup.notes import mark_note
from tucuxi_scrapy.texts.markup.tabs import label_tabs
from tucuxi_scrapy.texts.markup.tasks import TASK, task_box
from tucuxi_scrapy.web.html.layout import BLOCK_TAGS, is_hidden, with_ancestors
from tucuxi_scrapy.web.html.page import build_tree

MAX_DEPTH = 100  # deeper elements become siblings
_MAX_EMBEDDED = 20_000_000  # characters of shadow roots and frames, which are parsed again at each level

_UNREAD = frozenset(
    "script style template iframe noembed noframes canvas audio video select datalist textarea input "  # noqa: SIM905
    "title rt rp dialog -comment".split()
)
_DECORATION = re.compile(
    r"(?:^| )(?:sr-only|visually-?hidden|screen-reader-text|linenos?|linenodiv|lnt?|gutter|line-?number"
    r"|line-numbers-rows|mw-editsection|katex-html|MathJax_Preview|material-(?:icons|symbols)\S*)(?: |$)"
)
_is_tab_panel = re.compile(r"\btabs?[-_]*(?:pane|content)", re.IGNORECASE).search
_is_struck = re.compile(r"text-decoration[\w-]*\s*:[^;]{0,40}line-through", re.IGNORECASE).search


def visible_tree(tree: LexborHTMLParser) -> Element:
    body = _read(tree)
    _fill_slots(body, MAX_DEPTH)
    mark_formulas(body, typesets_formulas(tree))
    label_tabs(body, {radio.id or "" for radio in tree.css("input[type=radio]:not(form *)")})
    for element in [body, *body.descendants()][::-1]:
        resolve_images(element)
        if element.is_block:
            remove_line_numbers(element)
            mark_note(element)
    _strike_out(body, is_struck=False)
    return body


def _read(tree: LexborHTMLParser) -> Element:
    revealed = with_ancestors(tree.css("main, [role=main]")) | with_ancestors(
        [around for heading in tree.tags("h1") if (around := heading.parent)]
    )
    body, room = Element("body", is_block=True), _MAX_EMBEDDED
    stack: list[tuple[LexborNode | None, Element]] = [(_first_node(tree), body)]
    while stack:
        node, parent = stack.pop()
        if node is None:
            if stack and parent.is_block:
                stack[-1][1].is_block = True
            continue
        stack.append((node.next, parent))
        if node.is_text_node:
            parent.children.append(node.text_content or "")
        elif (element := _element(node, revealed)) is not None:
            holder = stack[min(len(stack), MAX_DEPTH) - 1][1]
            holder.children.append(element)
            if element.tag in ("template", "iframe"):
                html = element.attributes.pop("srcdoc", "") or (node.html or "").partition(">")[2]
                room -= len(html)
                stack.append((_first_node(build_tree(f"<body>{html}")) if room > 0 else None, element))
            else:
                is_complete = element.children or element.tag == "img"
                stack.append((None if is_complete else node.first_child, element))
    return body


def _first_node(tree: LexborHTMLParser) -> LexborNode | None:
    return tree.body and tree.body.first_child


def _element(node: LexborNode, revealed: set[int]) -> Element | None:
    tag = node.tag or ""
    if tag == "-comment":
        return None
    attributes = {name: value or "" for name, value in node.attributes.items()}
    if attributes and node.mem_id not in revealed and _is_unseen(node, attributes):
        return None
    if formula := marked_formula(node, attributes):
        return Element(tag, [formula], is_block=True) if tag in BLOCK_TAGS else formula
    if tag == "template" and ("shadowrootmode" in attributes or "shadowroot" in attributes):
        return Element(tag)
    if tag == "iframe" and attributes.get("srcdoc"):
        return Element(tag, [], attributes, is_block=True)
    if tag == "svg":
        return svg_figure(node, attributes)
    if tag == "img" and is_data_figure(node, attributes):
        attributes[EMBEDDED] = "true"
    if tag in _UNREAD:
        return None
    if tag == "noscript" and node.css_first("img") and not node.text().strip():
        return Element(tag)  # it stands for an image, in the line
    if tag == "li" and (box := task_box(node)):
        attributes[TASK] = box
    if (attributes or tag == "code") and is_code_block(node, attributes):
        tag = "pre"
    return Element(tag, [], attributes, tag in BLOCK_TAGS or tag in ("thead", "tbody", "tfoot"))


def _is_unseen(node: LexborNode, attributes: dict[str, str]) -> bool:
    """A closed tab or answer is one click away, and counts as seen."""
    classes = attributes.get("class", "")
    if classes == "ttc" and node.css_first(".ttname"):  # Doxygen's tooltip
        return True
    if (_DECORATION.search(classes) and node.tag != "pre") or is_typeset_copy(node, classes):
        return True
    return is_hidden(attributes) and not (
        attributes.get("role") in ("tabpanel", "region")
        or attributes.get("hidden") == "until-found"
        or _is_tab_panel(classes)
    )


def _fill_slots(host: Element, levels_left: int) -> None:
    """The children of a shadow root's host are shown in its slots."""
    root = None
    for child in host.elements():
        _fill_slots(child, levels_left - 1)
        root = child if child.tag == "template" else root
    if root is None or root.height() + host.height() > levels_left:
        return
    assigned: dict[str, list[Element | str]] = {}
    for part in host.children:
        if part is not root:
            assigned.setdefault("" if isinstance(part, str) else part.get("slot"), []).append(part)
    for inner in list(root.descendants())[::-1]:
        if inner.tag == "slot" and Element("", parts := assigned.pop(inner.get("name"), [])).text().strip():
            inner.tag, inner.children = "span", parts
        elif inner.tag == "slot":
            inner.tag, inner.children = "span", inner.children + parts
        inner.is_block |= any(child.is_block for child in inner.elements())
    host.children = root.children + [part for parts in assigned.values() for part in parts]


def _strike_out(element: Element, is_struck: bool) -> None:
    """Puts `del` round struck-out text within its block, where Markdown can say it."""
    is_struck = (
        is_struck
        or element.tag in ("del", "s", "strike")
        or ("line-through" in element.classes() or bool(_is_struck(element.get("style"))))
    )
    if not is_struck or element.is_block:
        for child in element.elements():
            if child.is_block or not is_struck:
                _strike_out(child, is_struck)
    if is_struck:
        children: list[Element | str] = []
        for is_block, run in groupby(element.children, lambda c: not isinstance(c, str) and c.is_block):
            struck = Element("del", list(run))
            children += [struck] if not is_block and struck.has_text() else struck.children
        element.children = children
        element.tag = "span" if element.tag in ("del", "s", "strike") else element.tag
