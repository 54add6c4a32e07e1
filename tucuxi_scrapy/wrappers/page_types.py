"""What tells a wrapper's pages from others of the same site: the phrases near the values, and the address."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from posixpath import commonpath, commonprefix, dirname
from urllib.parse import urlsplit

from pydantic import BaseModel

from tucuxi_scrapy.wrappers.checks.outlines import Outline, outline_of
from tucuxi_scrapy.wrappers.elements import element_paths
from tucuxi_scrapy.wrappers.formats import SinceFormat2, SinceFormat3
from tucuxi_scrapy.wrappers.labels import is_label, label_key
from tucuxi_scrapy.wrappers.page import PageMarkup, Span, naming_attributes

NEARBY_TEXTS = 6  # texts on either side of a value, from which a design's phrases are taken
MAX_PHRASES = 14  # of a design
MAX_FEATURES = 40
MAX_PATHS = 400
MIN_FRAME = 0.3  # the share of the examples' names that the site's other pages have too
WHOLE_FRAME = 0.9  # and that pages of their own kind have

_DATED = re.compile(r".*?(?:\b0[-/_]){2,}")  # the beginning of an address, without its numbers
_YEAR = re.compile(r"/(?:19|20)\d\d[-/_]")

Design = dict[str, int]  # phrases as the markup has them, and how often at most


def design_of(pages: Sequence[tuple[PageMarkup, list[Span]]]) -> Design:
    """The phrases that all pages have, nearest to the values first."""
    distances: dict[str, int] = {}
    page, spans = pages[0]
    ends = [node.span.end for node in page.nodes]
    for span in spans:
        at = bisect_left(ends, span.start)
        for index in range(max(at - NEARBY_TEXTS, 0), min(at + NEARBY_TEXTS, len(ends))):
            start, end = page.nodes[index].span
            text = page.markup[start : span.start if index == at else end].strip()
            if index > at and start < span.end:
                continue  # more of the value, or of its list
            if len(text) > 2 and is_label(text) and (len(pages) > 1 or text.endswith(":")):
                distance = abs(index - at) * (1 if index <= at else 2)
                distances[text] = min(distance, distances.get(text, distance))
    values = {page.text(span) for span in spans}
    phrases = sorted(distances.keys() - values, key=lambda text: (distances[text], text))
    counts = {text: [other.markup.count(text) for other, _ in pages] for text in phrases}
    return dict([(text, max(count)) for text, count in counts.items() if min(count)][:MAX_PHRASES])


def label_keys_of(page: PageMarkup) -> set[str]:
    """Every text of a page, and what stands before a colon."""
    return {label_key(text) for node in page.nodes if len(text := node.text.partition(":")[0]) < 80}


def unnumbered(url: str) -> str:
    parts = urlsplit(url)
    return re.sub(r"\d+", "0", f"{parts.path}?{parts.query}")


def features_of(page: PageMarkup) -> set[str]:
    """Pieces of markup that may tell one kind of page from another: names of elements, and short texts."""
    return {
        *naming_attributes(page.markup),
        *(f">{node.text}<" for node in page.nodes if is_label(node.text)),
    }


def _spread(features: Iterable[str]) -> list[str]:
    ordered = sorted(features)
    return ordered[:: len(ordered) // MAX_FEATURES + 1]


def _share_in(page: PageMarkup, features: list[str]) -> float:
    return sum(feature in page.markup for feature in features) / max(len(features), 1)


class OtherKind(BaseModel):
    """A kind of page that was marked as holding no records."""

    has: list[str]  # what no page with records had
    lacks: list[str]  # what all of those had

    @classmethod
    def learn(cls, page: PageMarkup, with_records: Sequence[PageMarkup]) -> "OtherKind":
        others = [other.markup for other in with_records]
        has = (
            each for each in features_of(page) if each in page.markup and all(each not in m for m in others)
        )
        shared = (each for each in features_of(with_records[0]) if all(each in markup for markup in others))
        return cls(has=_spread(has), lacks=_spread(each for each in shared if each not in page.markup))

    def includes(self, page: PageMarkup) -> bool:
        return _share_in(page, self.has) > (_share_in(page, self.lacks) if self.lacks else 0.5)


class PageType(BaseModel):
    designs: list[Design] = []
    folder: str = ""  # that the examples' paths share
    addresses: list[str] = []  # the examples', without their numbers
    frame: SinceFormat2[list[str]] = []  # names of elements that all the examples had
    others: SinceFormat2[list[OtherKind]] = []
    paths: SinceFormat2[list[str]] = []  # of the examples' elements
    skipped: SinceFormat3[list[str]] = []  # names of blocks like the records, which the marks left out
    outlines: SinceFormat3[list[Outline]] = []  # of each design

    @classmethod
    def learn(cls, pages: Sequence[tuple[PageMarkup, list[Span]]]) -> "PageType":
        folder = commonpath([dirname("/" + urlsplit(page.url).path.lstrip("/")) for page, _ in pages])
        addresses = sorted({unnumbered(page.url) for page, _ in pages})
        frame = _spread(set.intersection(*(set(naming_attributes(page.markup)) for page, _ in pages)))
        return cls(folder=folder.rstrip("/"), addresses=addresses, frame=frame).with_design(pages)

    def with_design(self, pages: Sequence[tuple[PageMarkup, list[Span]]]) -> "PageType":
        design = design_of(pages)
        designs = self.designs if design in self.designs else [*self.designs[-4:], design]
        paths = dict.fromkeys([*self.paths, *(path for page, _ in pages for path in element_paths(page))])
        outlines = [*self.outlines[-4:], outline_of(pages)]
        return self.model_copy(
            update={"designs": designs, "paths": list(paths)[-MAX_PATHS:], "outlines": outlines}
        )

    def is_like(self, page: PageMarkup, is_list: bool, share: float) -> bool:
        """Whether the page has this share of a design's phrases, not counting those that an index repeats."""

        def is_there(phrase: str, most: int) -> bool:
            return phrase in page.markup if is_list else 0 < page.markup.count(phrase) <= 2 * most + 1

        def has_enough(design: Design) -> bool:  # stops early, as each phrase costs a search of the page
            counts = accumulate(map(is_there, design, design.values()), initial=0)
            return any(count >= share * len(design) for count in counts)

        return any(map(has_enough, self.designs or [{}]))

    def similarity(self, page: PageMarkup) -> float:
        """The share of a design's phrases that are left, however they are now written."""
        present = label_keys_of(page)
        shares = (sum(label_key(phrase) in present for phrase in d) / len(d) for d in self.designs if d)
        return max(shares, default=0)

    def has_frame(self, page: PageMarkup) -> bool:
        """Whether the page is in the design that the site had, whatever its kind."""
        return _share_in(page, self.frame) >= MIN_FRAME

    def has_whole_frame(self, page: PageMarkup) -> bool:
        """Whether the page also has the names that only the examples' kind of page has."""
        return not self.frame or _share_in(page, self.frame) >= WHOLE_FRAME

    def is_excluded(self, page: PageMarkup) -> bool:
        return any(other.includes(page) for other in self.others)

    def lacks_only_label(self, page: PageMarkup) -> bool:
        """Whether the designs are one phrase, which the page may have dropped along with its field."""
        return all(len(design) == 1 for design in self.designs) and not self.similarity(page)

    def is_numbered_alike(self, page: PageMarkup) -> bool:
        """Whether the address is an example's but for numbers, or for the words after its date."""
        if (address := unnumbered(page.url)) in self.addresses:
            return True
        dated = _DATED.match(commonprefix(self.addresses))
        if not (dated and address.startswith(dated[0]) and _YEAR.search(page.url)):
            return False
        has_words = any(map(str.isalpha, address[dated.end() :].partition("/")[0].removeprefix("index.html")))
        return has_words and {address.count("/")} == {known.count("/") for known in self.addresses}

    def has_address(self, page: PageMarkup) -> bool:
        """Whether the address is an example's but for numbers, or in their folder and not its index."""
        if self.is_numbered_alike(page):
            return True
        folder, name = f"{self.folder}/", urlsplit(page.url).path.removeprefix(f"{self.folder}/")
        return folder != "/" and not name.startswith(("/", "index.")) and bool(name)
