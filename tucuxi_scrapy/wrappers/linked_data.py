"""Rules that read values from a page's JSON-LD or embedded JSON, whatever its layout."""

from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from html import unescape
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from tucuxi_scrapy.web.html.declared import script_things
from tucuxi_scrapy.wrappers.landmarks import Extent, RuleMatch, Weight
from tucuxi_scrapy.wrappers.page import PageMarkup


class LinkedData(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    backward: ClassVar[bool] = False

    view: Literal["json-ld"]
    path: tuple[str, ...]  # the item's type, or # and the id of a script of plain JSON; then keys
    weight: Weight = 3

    def read(self, extent: Extent) -> RuleMatch | None:
        values = _properties(extent.page, "json" if is_embedded(self.path) else "json-ld").get(self.path)
        return RuleMatch(tuple(dict.fromkeys(values))) if values else None


def is_embedded(path: tuple[str, ...]) -> bool:
    return any(kind.startswith("#") for kind in path[:1])


def properties(page: PageMarkup) -> dict[tuple[str, ...], list[str]]:
    return _properties(page, "json-ld") | _properties(page, "json")


@lru_cache(maxsize=32)
def _properties(page: PageMarkup, script_format: str) -> dict[tuple[str, ...], list[str]]:
    found = defaultdict(list)

    def gather(item: object, path: tuple[str, ...]) -> None:
        if isinstance(item, list):
            for member in item:
                gather(member, path)
        elif isinstance(item, dict):
            for key, member in item.items():
                gather(member, () if key == "@graph" else (*(path or [str(item.get("@type"))]), key))
        elif isinstance(item, str) and item.strip():
            found[path].append(" ".join(unescape(item).split()))

    scripts = (script for script in page.scripts if script.format == script_format)
    for thing in script_things(scripts, numbers_as_text=True):
        with suppress(RecursionError):
            gather(thing.data, (f"#{thing.type or ''}",) if thing.format == "json" else ())
    return found
