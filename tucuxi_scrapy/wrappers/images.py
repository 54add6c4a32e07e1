"""Gives images the addresses that a browser would load, so that one rule reads lazy ones and others."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tucuxi_scrapy.texts.markup.images import address_spans, image_address

Attributes = dict[str, str]

_PLACEHOLDER_NAME = re.compile(
    r"placeholder|^(?:blank|spacer|load(?:ing|er)|lazy(?:[-_]?load[a-z]*+)?|pixel|1x1|transparent)[-_\dx]*+$"
)
_LAZY = re.compile(r"lazy(?!-?loaded)")
_DRAWINGS = (".gif", ".svg")
_BACKGROUND = re.compile(r"""url\((?:['"]|&quot;)?+(?!data:)([^()]+?)(?:['"]|&quot;)?\)""")


def real_addresses(images: Sequence[tuple[Attributes, Attributes]]) -> Iterator[tuple[int, str]]:
    """The number and address of each image, given with its picture's source, whose `src` is a placeholder."""
    waiting = defaultdict(list)
    for number, (image, source) in enumerate(images):
        if source or any(name.startswith(("data-", "srcset")) for name in image):
            shown, address = image.get("src", "").strip(), image_address(image, source)
            if address and address != shown:
                waiting[shown].append((number, address))
    for shown, alike in waiting.items():
        is_shared = len({address for _, address in alike}) > 1
        for number, address in alike:
            if _is_placeholder(shown, images[number][0], address, is_shared):
                yield number, address


def load_images(tree: LexborHTMLParser) -> None:
    """Replaces each `src` that is missing or a placeholder."""
    sources = {
        image.mem_id: _attributes(source)
        for picture in tree.tags("picture")
        if (source := _child(picture, "source")) and (image := _child(picture, "img"))
    }
    images = tree.tags("img")
    for number, address in real_addresses([(_attributes(i), sources.get(i.mem_id, {})) for i in images]):
        images[number].attrs["src"] = address


def image_spans(name: str, value: str) -> Iterator[tuple[int, int]]:
    """Where the addresses of images stand in an attribute other than `src`."""
    if name == "style":
        return (found.span(1) for found in _BACKGROUND.finditer(value))
    return address_spans(name, value)


def _is_placeholder(shown: str, attributes: Attributes, address: str, is_shared: bool) -> bool:
    if any(
        value[start:end] == shown
        for name, value in attributes.items()
        for start, end in address_spans(name, value)
    ):
        return False  # it is one of the image's sizes
    if is_shared or not shown or shown.lower().startswith(("data:", "about:", "#")):
        return True
    if _PLACEHOLDER_NAME.search(name := _file_name(shown)):
        return True
    is_drawing = shown.endswith(_DRAWINGS) and not address.endswith(_DRAWINGS)
    is_lazy = _LAZY.search(" ".join([attributes.get("class", ""), *attributes]))
    has_script = any(attribute.startswith("data-") for attribute in attributes)
    return bool(is_lazy and has_script) or (is_drawing and name != _file_name(address))


def _file_name(address: str) -> str:
    return address.partition("?")[0].rpartition("/")[2].partition(".")[0].lower()


def _child(parent: LexborNode, tag: str) -> LexborNode | None:
    return next((child for child in parent.iter() if child.tag == tag), None)


def _attributes(node: LexborNode) -> Attributes:
    return {name: value or "" for name, value in node.attributes.items()}
