"""Gives images the addresses that a browser would load, so that one rule reads lazy ones and others."""

import re
from collections import defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tucuxi_scrapy.texts.markup.images import address_spans, image_address

_PLACEHOLDER = re.compile(
    r"(?i)^(?:data:|about:|#|$)|(?<![a-z])(?:placeholder|blank|spacer|load(?:ing|er)|lazy\w*|pixel|1x1|transparent)"
    r"[-_\dx]*\.\w+$"
)
_REPLACED = "replaced-src"  # keeps what may be a preview, so that it can still be marked
_DRAWINGS = (".gif", ".svg")
_BACKGROUND = re.compile(r"""url\((?:['"]|&quot;)?+(?!data:)([^)]+?)(?:['"]|&quot;)?\)""")


def load_images(tree: LexborHTMLParser) -> None:
    """Replaces each `src` that is missing or only holds a place. One that shows the image stays."""
    waiting = defaultdict(list)
    for image in tree.tags("img"):
        attributes = _attributes(image)
        picture = image.parent if image.parent and image.parent.tag == "picture" else None
        source = picture.css_first("source") if picture else None
        if source or any(name.startswith(("data-", "srcset")) for name in attributes):
            shown = attributes.get("src", "").strip()
            address = image_address(attributes, _attributes(source) if source else {})
            if address and address != shown:
                waiting[shown].append((image, address))
    for shown, images in waiting.items():
        is_shared = len({address for _, address in images}) > 1
        for image, address in images:
            if _holds_a_place(shown, _attributes(image), address, is_shared):
                image.attrs["src"] = address
                if not _PLACEHOLDER.search(shown):
                    image.attrs[_REPLACED] = shown


def image_spans(name: str, value: str) -> Iterator[tuple[int, int]]:
    """Where the addresses of images stand in an attribute other than `src`."""
    if name == _REPLACED:
        return iter([(0, len(value))])
    if name == "style":
        return (found.span(1) for found in _BACKGROUND.finditer(value))
    return address_spans(name, value)


def _holds_a_place(shown: str, attributes: dict[str, str], address: str, is_shared: bool) -> bool:
    if any(
        value[start:end] == shown
        for name, value in attributes.items()
        for start, end in address_spans(name, value)
    ):
        return False  # it is one of the image's sizes
    is_lazy = "lazy" in " ".join([attributes.get("class", ""), *attributes])
    is_drawing = shown.endswith(_DRAWINGS) and not address.endswith(_DRAWINGS)
    return is_shared or is_lazy or is_drawing or bool(_PLACEHOLDER.search(shown))


def _attributes(node: LexborNode) -> dict[str, str]:
    return {name: value or "" for name, value in node.attributes.items()}
