"""What a reader can see of a page, as a tree that is shallow enough to walk by recursion."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tucuxi_scrapy.web.html.layout import BLOCK_TAGS, is_hidden, with_ancestors

MAX_DEPTH = 100  # deeper elements become siblings
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_UNREAD = frozenset(
    "script style template svg iframe noembed noframes canvas audio video select datalist textarea input "  # noqa: SIM905
    "title rt rp dialog -comment".split()
)
_DECORATION = re.compile(
    r"(?:^| )(?:sr-only|visually-?hidden|screen-reader-text|linenos?|linenodiv|lnt?|gutter|line-?number"
    r"|line-numbers-rows|ttc|mw-editsection|katex-html|MathJax_Preview|material-(?:icons|symbols)\S*)(?: |$)"
)


@dataclass(eq=False, slots=True)
class Element:
    tag: str
    children: list["Element | str"] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    is_block: bool = False  # or it holds one

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    def elements(self) -> list["Element"]:
        return [child for child in self.children if not isinstance(child, str)]

    def descendants(self) -> Iterator["Element"]:
        waiting = self.elements()[::-1]
        while waiting:
            yield (element := waiting.pop())
            waiting += element.elements()[::-1]

    def text(self) -> str:
        text = "".join([child if isinstance(child, str) else child.text() for child in self.children])
        return f" {text} " if self.is_block or self.tag == "br" else text


def visible_tree(tree: LexborHTMLParser) -> Element:
    revealed = with_ancestors(tree.css("main, [role=main]")) | with_ancestors(
        [around for heading in tree.tags("h1") if (around := heading.parent)]
    )
    body = Element("body", is_block=True)
    stack: list[tuple[LexborNode | None, Element]] = [(tree.body and tree.body.first_child, body)]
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
            if not element.children:
                stack.append((node.first_child, element))
    return body


def _element(node: LexborNode, revealed: set[int]) -> Element | None:
    tag = node.tag or ""
    if tag in _UNREAD:
        return None
    attributes = {name: value or "" for name, value in node.attributes.items()}
    if attributes and node.mem_id not in revealed and _is_unseen(attributes):
        return None
    if tag == "math" and (source := _tex_of(node)):
        return Element("code", [source])
    if attributes.get("class") == "fragment" and node.css_first(".line"):  # Doxygen's code
        tag = "pre"
    return Element(tag, [], attributes, tag in BLOCK_TAGS or tag in ("thead", "tbody", "tfoot"))


def _is_unseen(attributes: dict[str, str]) -> bool:
    """A closed tab or answer is one click away, and counts as seen."""
    can_be_opened = (
        attributes.get("role") in ("tabpanel", "region") or attributes.get("hidden") == "until-found"
    )
    return bool(_DECORATION.search(attributes.get("class", ""))) or (
        is_hidden(attributes) and not can_be_opened
    )


def _tex_of(math: LexborNode) -> str:
    annotation = math.css_first("annotation")
    return math.attrs.sget("alttext") or (annotation.text() if annotation else "")
