"""A host's template: the blocks that most of its pages have, wherever they stand."""

from collections import Counter
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple
from zlib import crc32

from tucuxi_scrapy.texts.blocks import PageBlock, blocks_of
from tucuxi_scrapy.texts.element import HEADINGS, Element
from tucuxi_scrapy.texts.tree import visible_tree
from tucuxi_scrapy.web.html.page import HtmlPage

SAMPLE = 20  # of a host's pages
LEAST_PAGES = 4
LEAST_SHARE = 0.7
LEAST_OWN_SHARE = 0.3  # of a page's content
LONGEST_LABEL = 40  # letters, as in "Parameters" or "Returns", which belong to the text round them

Template = frozenset[int]
"""The hashes of its blocks."""
NO_TEMPLATE = Template()


class TemplateSample(NamedTuple):
    name: str  # the same for versions and copies of a page
    hashes: set[int]

    @classmethod
    def of(cls, page: HtmlPage) -> "TemplateSample":
        blocks = [block for block in blocks_of(visible_tree(page.tree)) if block.size]
        headings = [block.text for block in blocks if block.element.tag == "h1"]
        return cls(" ".join([page.title, *headings]), set(map(_hash, blocks)))


def template_of(pages: Iterable[TemplateSample]) -> Template:
    distinct = [page.hashes for page in {page.name: page for page in pages}.values()]
    least = max(LEAST_PAGES, LEAST_SHARE * len(distinct))
    counts = Counter(each for hashes in distinct for each in hashes)
    return Template(each for each, count in counts.items() if count >= least)


def without_template(blocks: list[PageBlock], template: Template) -> list[PageBlock]:
    """A page that has little else keeps all, as it is a version or a variant of the others."""
    is_own = [_hash(block) not in template for block in blocks]
    own = list(compress(blocks, is_own))
    if sum(block.size for block in own) <= LEAST_OWN_SHARE * sum(block.size for block in blocks):
        return blocks
    first, last = is_own.index(True), len(is_own) - 1 - is_own[::-1].index(True)
    own_units = {block.unit for block in own} - {None}
    own_boxes = {box for block in own for box in block.path[1:]}
    kept: list[PageBlock] = []
    is_next_kept = False
    for number, block in reversed(list(enumerate(blocks))):
        if block.element.tag in HEADINGS:
            belongs = is_next_kept and (number >= first or block.element.tag != "h1")
        elif block.element.tag == "pre":
            belongs = number > first
        else:
            is_label = block.linked < block.size <= LONGEST_LABEL  # unlike "Edit this page"
            belongs = block.unit in own_units or (first < number < last and is_label)
        if is_next_kept := is_own[number] or belongs or _states_figure(block, own_boxes):
            kept.append(block)
    return kept[::-1]


def _states_figure(block: PageBlock, own_boxes: set[Element]) -> bool:
    """In a box with a page's own text, a price or an edition is its fact, however many pages agree on it."""
    return block.path[-2:][0] in own_boxes and any(map(str.isdigit, block.text))


def _hash(block: PageBlock) -> int:
    """With its tag, as a menu that is on every page repeats the heading of each."""
    return crc32(f"{block.element.tag} {block.text}".encode(errors="replace"))
