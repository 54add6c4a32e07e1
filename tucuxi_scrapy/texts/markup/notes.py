"""Notes, warnings and the like, as quotes that begin with their kind."""

import re

from tucuxi_scrapy.texts.element import HEADINGS, Element

_TAGS = frozenset({"div", "aside", "section", "details", "p", "blockquote"})
_PLAIN_KINDS = frozenset({"note", "tip", "important", "warning", "caution", "danger", "attention", "seealso"})
# These are common as classes, so they count only on what is known to be such a box.
_KINDS = _PLAIN_KINDS.union(
    "abstract bug error example failure hint info question quote success todo warn".split()  # noqa: SIM905
)
_SPELLINGS = {"seealso": "See also", "warn": "Warning"}
_is_box = re.compile(
    r"(?:\w+-)?(?:admonition(?:block)?|callout|alert)|notice|notecard|hint|custom-block|starlight-aside"
).fullmatch
_is_title = re.compile(r"title|head(?:ing|er)|label", re.IGNORECASE).search
_LONGEST_TITLE = 200
_MOST_HEADINGS = 2  # with more, it is the page's content, such as someone's notes


def mark_note(box: Element) -> None:
    if box.tag not in _TAGS or not (classes := box.get("class").lower().split()):
        return
    is_box = any(map(_is_box, classes))
    if not (is_box or (_KINDS if box.tag == "details" else _PLAIN_KINDS).intersection(classes)):
        return
    names = re.findall("[a-z]+", " ".join((box.get("data-callout"), box.get("data-type"), *classes)))
    kinds = sorted((name for name in names if name in _KINDS), key=lambda name: name == "note")
    inner = list(box.descendants())
    headings = [each for each in inner if each.tag in HEADINGS]
    if len(headings) > _MOST_HEADINGS or any(each.tag == "h1" for each in headings) or not box.has_text():
        return
    kind = _SPELLINGS.get(kinds[0], kinds[0].capitalize()) if kinds else ""
    title = _title(box)
    if title and title.text().strip() == box.text().strip():
        title = None
    if title:
        icons = {each for each in inner[: inner.index(title)] if each.tag == "img"}
        box.remove({title, *icons})
        is_named = kind.lower() in title.text().lower()
        label = title.children if is_named else [f"{kind}: ", *title.children]
    else:
        kind = kind or "Note"
        label = [] if box.text().lstrip().lower().startswith(kind.lower()) else [kind]
    for heading in headings:
        heading.tag = "dt"
    box.tag = "blockquote"
    box.children[:0] = [Element("dt", [*label], is_block=True)] if label else []


def _title(element: Element) -> Element | None:
    """It holds the box's first words."""
    for child in element.children:
        if isinstance(child, str):
            if child.strip():
                break
        elif child.has_text() and child.tag not in ("pre", "blockquote", "thead"):
            is_title = child.tag in (*HEADINGS, "summary") or bool(_is_title(child.get("class")))
            if child.tag == "th":
                is_title = sum(cell.has_text() for cell in element.elements()) == 1
            return child if is_title and len(child.text()) < _LONGEST_TITLE else _title(child)
        elif child.has_text():
            break
    return None
