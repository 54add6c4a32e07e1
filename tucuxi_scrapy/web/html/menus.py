"""Tells a site's menus and other chrome from a page's content."""

import re
from functools import lru_cache
from typing import NamedTuple

_ROLES = frozenset({"navigation", "menu", "menubar", "banner", "contentinfo", "complementary", "search"})
_NAME = re.compile(
    r"(?<![a-z])(?:(?:main|top|sub|side|site|left|right)?(?:nav|navbar|navigation|menu)|navbox|sidebar|footer"
    r"|nav(?:header|footer)|masthead|breadcrumbs?|pagination|pager|toolbar|consent|cookies?[-_]?(?:banner|bar|notice))(?![a-z])"
)
_STATE = re.compile(r"(?:^|[-_])(?:has|with|without|no|tag|category)[-_]")  # as in "has-sidebar"
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LISTS = frozenset({"ul", "ol", "menu"})
_LONGEST_CLASS = 300
_PARAGRAPH = 200  # characters


class Box(NamedTuple):
    """A block element that may be a menu."""

    start: int  # its paragraphs, as a slice
    stop: int
    tag: str
    declared: bool  # by its tag or role
    named: bool  # by its class or id
    has_heading: bool  # an <h1>
    links: int
    linked: int  # characters inside links
    prose: int  # characters outside links

    def is_menu(self, page_prose: int) -> bool:
        if self.tag in _LISTS and self.links >= 3 and self.linked > 4 * self.prose:
            return True
        if not (self.declared or self.named):
            return False
        if self.prose <= self.linked:
            return True
        # Misnamed wrappers and tags left open hold the content itself.
        if self.has_heading and self.prose >= _PARAGRAPH:
            return False
        if self.declared:
            return self.prose < max(0.8 * page_prose, _PARAGRAPH)
        return self.prose < min(0.5 * page_prose, 10 * _PARAGRAPH)


def signs_of_menu(tag: str, attributes: dict[str, str | None], in_article: bool) -> tuple[bool, bool] | None:
    """Whether an element is declared and named as a menu, or None if it cannot be one."""
    # A <noscript> holds either a notice or the whole content, and its share of the text tells which.
    declared = tag in ("nav", "aside", "footer", "noscript") or (tag == "header" and not in_article)
    named = False
    if attributes:
        declared = declared or attributes.get("role") in _ROLES
        named = _names_menu(f"{attributes.get('id') or ''} {attributes.get('class') or ''}"[:_LONGEST_CLASS])
    return (declared, named) if declared or named or tag in _LISTS else None


def words_of_names(names: str) -> list[str]:
    """Classes in lower case, but for those that tell a state."""
    words = _WORD_BREAK.sub("-", names[:_LONGEST_CLASS]).lower().split()
    return [name for name in words if not _STATE.search(name)]


@lru_cache(maxsize=4096)
def _names_menu(names: str) -> bool:
    return any(map(_NAME.search, words_of_names(names)))
