"""What an HTML page names besides its hyperlinks."""

from collections.abc import Iterator

from tucuxi_scrapy.web.formats.code import css_references, script_references
from tucuxi_scrapy.web.html import HtmlPage, names_resource, resolve

_SCRIPT_TYPES = ("javascript", "ecmascript", "module")


def resources_of(page: HtmlPage) -> list[str]:
    return resolve(_references(page), page.base, page.encoding) if page.extras else []


def _references(page: HtmlPage) -> Iterator[str]:
    for node in page.extras:
        attributes = node.attrs
        match node.tag:
            case "link":
                if names_resource(attributes.sget("rel")):
                    yield attributes.sget("href")
            case "script":
                if source := attributes.sget("src"):
                    yield source
                elif (attributes.sget("type").lower() or "module").endswith(_SCRIPT_TYPES):
                    yield from script_references(node.text())
            case "style":
                yield from css_references(node.text())
            case "embed" | "object":
                yield attributes.sget("src") or attributes.sget("data")
            case _:
                yield from script_references(attributes.sget("onclick"))
                if (reference := attributes.sget("href"))[:11].lower() == "javascript:":
                    yield from script_references(reference)
