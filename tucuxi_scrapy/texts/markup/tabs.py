"""Moves each tab's label from the strip of labels to the top of its own content."""

import re
from itertools import groupby

from tucuxi_scrapy.texts.element import Element

_TARGETS = ("aria-controls", "data-bs-target", "data-target", "href")
_is_label_class = re.compile(r"(?:^| )(?:tab-?links?|tabs?[-_]+(?:button|btn))(?: |$)").search
_has_word = re.compile(r"\w").search


def label_tabs(body: Element, radio_ids: set[str]) -> None:
    elements = list(body.descendants())
    if labels := {each for each in elements if _is_label(each, radio_ids)}:
        _Tabs(elements, labels).arrange(body)


def _is_label(element: Element, radio_ids: set[str]) -> bool:
    return bool(element.attributes) and bool(
        element.get("role") == "tab"
        or (element.get("data-bs-toggle") or element.get("data-toggle")) in ("tab", "pill")
        or (element.tag == "label" and element.get("for") and element.get("for") in radio_ids)
        or _is_label_class(element.get("class"))
    )


class _Tabs:
    def __init__(self, elements: list[Element], labels: set[Element]) -> None:
        self._labels = labels
        self._by_id = {each.get("id"): each for each in elements if each.get("id") and each.is_block}
        self._by_label = {each.get("aria-labelledby"): each for each in elements if _is_panel(each)}
        self._by_label.pop("", None)

    def arrange(self, element: Element) -> list[Element]:
        """Gives its labels if it holds nothing else, as their content is then further out."""
        if element in self._labels:
            return [element]
        held = {child: self.arrange(child) for child in element.elements()}
        if not any(held.values()) or any(
            isinstance(part, str) and _has_word(part) for part in element.children
        ):
            return []
        shown = [child for child in held if held[child] or child.has_text() or _has_image(child)]
        runs = [list(run) for _, run in groupby(shown, lambda child: bool(held[child]))]
        if len(runs) == 1:
            return [label for child in shown for label in held[child]]
        moved: set[Element] = set()
        for strip, following in zip(runs, [*runs[1:], []], strict=True):
            labels = [label for child in strip for label in held[child]]
            for label, panel in self._panels(labels, following).items():
                text = label.children if _has_word(label.text()) else [label.get("title") or label.text()]
                panel.children.insert(0, Element("dt", [*text], {"class": "tab-label"}, is_block=True))
                moved.update(strip)
        element.children = [child for child in element.children if child not in moved]
        return []

    def _panels(self, labels: list[Element], following: list[Element]) -> dict[Element, Element]:
        """By the ids that join them, or else by their order."""
        if not labels:
            return {}
        after = {inner for each in following for inner in (each, *each.descendants())}
        named = {label: panel for label in labels if (panel := self._named_panel(label)) in after and panel}
        if named and len(set(named.values())) == len(named):
            return named
        while following:
            panels = list(filter(_is_panel, following)) or following
            if len(panels) == len(labels) and all(panel.tag in ("div", "section") for panel in panels):
                return dict(zip(labels, panels, strict=True))
            if len(panels) == 1 and _is_panel(panels[0]):  # a script fetches the others
                return {label: panels[0] for label in labels if label.get("aria-selected") == "true"}
            following = [child for child in following[0].elements() if child.is_block]
        return {}

    def _named_panel(self, label: Element) -> Element | None:
        targets = (self._by_id.get(label.get(name).removeprefix("#")) for name in _TARGETS)
        return next(filter(None, targets), self._by_label.get(label.get("id")))


def _is_panel(element: Element) -> bool:
    return element.get("role") == "tabpanel"


def _has_image(element: Element) -> bool:
    return any(inner.tag == "img" for inner in element.descendants())
