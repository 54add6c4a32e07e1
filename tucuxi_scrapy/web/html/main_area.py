"""Tells whether a few elements belong to a page's own text, at far less cost than the page's layout."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tucuxi_scrapy.web.html.layout import BLOCK_TAGS, UNREAD_TAGS, is_hidden
from tucuxi_scrapy.web.html.menus import signs_of_menu


def main_element(tree: LexborHTMLParser) -> LexborNode | None:
    """None if the page has several."""
    mains = tree.css("main, [role=main]")
    return mains[0] if len(mains) == 1 else None


class MainArea:
    """The page's main element, or else its body, without whatever may be hidden or navigation."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        root = main_element(tree) or tree.body
        self._is_inside = {root.mem_id: True} if root else {}  # by node

    def __contains__(self, element: LexborNode) -> bool:
        path: list[int] = []
        node: LexborNode | None = element
        while node is not None and node.mem_id not in self._is_inside:
            path.append(node.mem_id)
            node = None if _may_be_apart(node) else node.parent
        is_inside = node is not None and self._is_inside[node.mem_id]
        self._is_inside |= dict.fromkeys(path, is_inside)
        return is_inside


def _may_be_apart(node: LexborNode) -> bool:
    if not node.is_element_node:  # the document
        return True
    tag, attributes = node.tag or "", node.attributes
    may_be_menu = tag in BLOCK_TAGS and any(signs_of_menu(tag, attributes, in_article=False) or ())
    return may_be_menu or tag in UNREAD_TAGS or is_hidden(attributes)
