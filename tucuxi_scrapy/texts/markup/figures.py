"""Tells the figures that a page embeds, and that so have no address, from its icons."""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborNode

from tucuxi_scrapy.texts.element import Element

EMBEDDED = "is embedded"  # marks an `img`; with its space, it is no attribute that a page can have

_ICON_PIXELS = 48
_ICON_SHAPES = 5
_PLACEHOLDER_CHARACTERS = 2_000  # of the `data:` URL of a blank or blurred image
_PIXELS_IN = {"": 1, "px": 1, "pt": 4 / 3, "ex": 8, "em": 16, "rem": 16, "mm": 3.8, "cm": 38, "in": 96}
_SHAPES = "path, rect, circle, ellipse, line, polyline, polygon, use"
_length = re.compile(r"\s*(\d{1,9}(?:\.\d+)?|\.\d+)([a-z]*)\s*").fullmatch
_styled_sides = re.compile(r"(?<![\w-])(width|height)\s*:([^;!]*)").findall
_names_icon = re.compile(r"icon(?![a-z])|emoji", re.IGNORECASE).search
_is_tool_credit = re.compile(r"(?:Created|Generated) (?:with|using|by) ").match


def svg_figure(svg: LexborNode, attributes: Mapping[str, str]) -> Element | None:
    """An image with the drawing's description as its `alt`. None for an icon, or if it has none."""
    parts = {child.tag: child.text() for child in svg.iter() if child.tag in ("title", "desc")}
    texts = (attributes.get("aria-label", ""), parts.get("title", ""), parts.get("desc", ""))
    alt = next((text for text in map(str.strip, texts) if text and not _is_tool_credit(text)), "")
    if not alt or _is_icon(svg, attributes) or not (_sides(attributes) or _is_drawn_as_figure(svg)):
        return None
    return Element("img", [], {"alt": alt, EMBEDDED: "true"})


def is_data_figure(image: LexborNode, attributes: Mapping[str, str]) -> bool:
    source = attributes.get("src", "")
    is_whole = source.startswith("data:") and len(source) > _PLACEHOLDER_CHARACTERS
    return is_whole and not _is_icon(image, attributes)


def _is_icon(node: LexborNode, attributes: Mapping[str, str]) -> bool:
    return (
        attributes.get("aria-hidden") == "true"
        or attributes.get("role") in ("presentation", "none")
        or bool(_names_icon(attributes.get("class", "")))
        or (node.parent is not None and node.parent.tag == "button")
        or any(side <= _ICON_PIXELS for side in _sides(attributes))
    )


def _is_drawn_as_figure(svg: LexborNode) -> bool:
    """Where a stylesheet sets the size. An icon is a few shapes, often on a small grid."""
    if (svg.parent is not None and svg.parent.tag == "figure") or svg.css_first("text, foreignObject, image"):
        return True
    grid = _pixels(svg.attrs.sget("viewBox").replace(",", " ").split()[2:])
    return len(svg.css(_SHAPES)) > _ICON_SHAPES and all(side > _ICON_PIXELS for side in grid)


def _sides(attributes: Mapping[str, str]) -> list[float]:
    """The width and the height, as far as the element itself gives them."""
    given = {**attributes, **dict(_styled_sides(attributes.get("style", "")))}
    return _pixels([given.get("width", ""), given.get("height", "")])


def _pixels(lengths: list[str]) -> list[float]:
    found = filter(None, map(_length, lengths))
    return [float(each[1]) * _PIXELS_IN[each[2]] for each in found if each[2] in _PIXELS_IN]
