"""Rules that read values from a page's JSON-LD, whatever its layout."""

import json
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from html import unescape
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from tucuxi_scrapy.wrappers.landmarks import Extent, RuleMatch, Weight
from tucuxi_scrapy.wrappers.page import PageMarkup


class LinkedData(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    backward: ClassVar[bool] = False

    view: Literal["json-ld"]
    path: tuple[str, ...]  # the item's type, then keys
    weight: Weight = 3

    def read(self, extent: Extent) -> RuleMatch | None:
        values = properties(extent.page).get(self.path)
        return RuleMatch(tuple(dict.fromkeys(values))) if values else None


@lru_cache(maxsize=16)
def properties(page: PageMarkup) -> dict[tuple[str, ...], list[str]]:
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

    for script in page.linked_data:
        with suppress(ValueError, RecursionError):
            gather(json.loads(script, strict=False, parse_int=str, parse_float=str), ())
    return found
