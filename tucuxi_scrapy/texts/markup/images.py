"""The real address of an image that is loaded late, or in one of several sizes."""

import re
from collections.abc import Iterator, Mapping

from tucuxi_scrapy.texts.element import Element

_candidates = re.compile(
    r"([^\s,]\S*?)(?:(?<!,),++(?=\s|$)|(?:\s+(\d+(?:\.\d+)?)[wx])?(?:\s+,?|(?<=\d[wx]),|$))"
)
_names_source = re.compile(r"data-(?:[\w-]*-)?(?:\w*src|original|lazy(?:load)?|echo)(?:-\w+)?").fullmatch
_is_address = re.compile(r"(?!data:)[^\s{]*(?:/|\.[a-z]{3})", re.IGNORECASE).match
_is_image_file = re.compile(r"[^\s{]+\.(?:avif|gif|jpe?g|png|svg|webp)(?:\?\S*)?", re.IGNORECASE).fullmatch
_is_stand_in = re.compile(r"placeholder|fallback|error|thumb|small|low|lqip|blur|hover|pin-").search


def resolve_images(parent: Element) -> None:
    """Sets `src` of the images among its children, and leaves one of an image and its `noscript` twin."""
    sources: list[Element] = []
    before = None
    for child in parent.elements():
        if child.tag == "source":
            sources.append(child)
        elif child.tag == "img":
            child.attributes["src"] = image_address(
                child.attributes, sources[0].attributes if sources else {}
            )
        if before and "noscript" in (before.tag, child.tag):
            twin, shown = (child, before) if child.tag == "noscript" else (before, child)
            real, image = _only_image(twin), _only_image(shown)
            if real and image and real.get("alt") in ("", image.get("alt")) and real.get("width") != "1":
                image.attributes, twin.children = real.attributes | {"alt": image.get("alt")}, []
        before = child


def _only_image(element: Element) -> Element | None:
    if element.tag not in ("img", "picture", "noscript"):
        return None
    images = [inner for inner in (element, *element.descendants()) if inner.tag == "img"]
    return images[0] if len(images) == 1 else None


def address_spans(name: str, value: str) -> Iterator[tuple[int, int]]:
    """Where the addresses stand in an attribute that offers sizes, or that a script loads."""
    if name.endswith("srcset"):
        yield from (found.span(1) for found in _candidates.finditer(value))
    elif name.startswith("data-") and (_is_image_file(value) or (_names_source(name) and _is_address(value))):
        yield 0, len(value)


def image_address(image: Mapping[str, str], source: Mapping[str, str]) -> str:
    """What a script would load comes before what stands there until then. `source` is of its picture."""
    late = {
        name: value.strip()
        for name, value in image.items()
        if name.startswith("data-") and not _is_stand_in(name)
    }
    addresses = [
        *(_largest(value) for name, value in late.items() if name.endswith("srcset")),
        *(value for name, value in late.items() if _names_source(name) and _is_address(value)),
        _largest(image.get("srcset", "")),
        _largest(source.get("data-srcset") or source.get("srcset", "")),
        *(value for value in late.values() if _is_image_file(value)),
        image.get("src", ""),
    ]
    return next((address for address in addresses if address and not address.startswith("data:")), "")


def _largest(srcset: str) -> str:
    sizes = {found[1]: float(found[2] or 1) for found in _candidates.finditer(srcset)}
    return max(sizes, key=sizes.__getitem__, default="")
