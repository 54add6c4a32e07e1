"""The designs that a site has had, each with its own rules, and which of them a page is in."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from tucuxi_scrapy.wrappers.elements import element_paths
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.page_types import MAX_PATHS, PageType
from tucuxi_scrapy.wrappers.rules import ExtractionRules
from tucuxi_scrapy.wrappers.verification import FieldProfile

_MARGIN = 1.25  # pages of one design vary too, so another design must be this many times as like the page


class SiteDesign(BaseModel):
    """All that reads and checks the pages of one design."""

    paths: list[str]  # of its pages' elements
    rules: ExtractionRules
    profiles: dict[str, FieldProfile]
    kind: PageType


def paths_of(pages: Sequence[PageMarkup]) -> list[str]:
    """The element paths that most of the pages have."""
    counts = Counter(path for page in pages for path in element_paths(page))
    return [path for path, _ in counts.most_common(MAX_PATHS)]


def nearer_design(page: PageMarkup, paths: list[str], designs: Sequence[SiteDesign]) -> SiteDesign | None:
    """The design that is most like the page, if it is clearly more so than the one with these paths."""
    own = set(element_paths(page))

    def similarity(others: list[str]) -> float:
        return len(own.intersection(others)) / max(len(own.union(others)), 1)

    best = max(reversed(designs), key=lambda design: similarity(design.paths))
    return best if similarity(best.paths) > _MARGIN * similarity(paths) else None
