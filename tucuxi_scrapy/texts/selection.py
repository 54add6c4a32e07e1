"""Decides which blocks of a page are its content.

Boosted trees give each block a chance from its features; `benchmarks/fit_main_text.py` fits them. Losing
content is worse than keeping a label, so `chosen` then adds what belongs with the likely blocks.
"""

import json
import re
from collections import Counter, defaultdict
from functools import cache
from importlib.resources import files
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.texts.blocks import PageBlock, blocks_of, common_box, found_in, words_of
from tucuxi_scrapy.texts.element import HEADINGS, Element
from tucuxi_scrapy.texts.features import BlockFeatures, Column
from tucuxi_scrapy.texts.template import Template, without_template
from tucuxi_scrapy.texts.tree import visible_tree
from tucuxi_scrapy.web.html.page import HtmlPage

LEAST_CHANCE = 0.5
LEAST_CHANCE_IN_ARTICLE = 0.65
LEAST_CHANCE_OF_PLAIN_PROSE = 0.05  # in the main part, with no mark against it
SENTENCE = 50  # letters
SHARE_OF_LAYOUT = 0.9  # of the content, from which a box is no section of it

_LABELS = HEADINGS - {"h1"} | {"dt", "summary"}  # of what follows them
_steps_of = re.compile(r"[>»›→]+| / ").split  # noqa: RUF001

Mask = NDArray[np.bool_]


def content_of(page: HtmlPage, article: list[str], template: Template) -> Element:
    """The page's visible tree without all else. `article` has what an extractor of articles took."""
    everything = blocks_of(body := visible_tree(page.tree))
    if not (blocks := [block for block in everything if block.size]):
        return body
    features = BlockFeatures(page, blocks)
    chances = _chances(features.rows(np.array(found_in(blocks, article), float)))
    kept = without_template(list(compress(blocks, chosen(features, chances))), template)
    _drop_ids_of_layout(kept)
    _prune(
        body, {element for block in _with_pictures(everything, kept) for element in block.path}, everything
    )
    return body


def chosen(features: BlockFeatures, chances: Column) -> Mask:
    kept, is_plain = _likely(features, chances), features.is_unmarked & features.is_in_main
    # An article's own captions and bylines look as plain as its text, and the model knows articles best.
    if not features.is_declared_article:
        is_prose = (features.size >= SENTENCE) & (chances >= LEAST_CHANCE_OF_PLAIN_PROSE)
        is_all_content = is_plain[features.is_in_main].all()
        kept |= is_plain & ~features.is_mostly_links & (is_prose | is_all_content)
    kept |= is_plain & features.is_in_headed_table
    kept &= ~(features.is_control & (features.size < SENTENCE))
    _complete_units(features, kept)
    _match_labels(features, kept)
    _drop_breadcrumbs(features.blocks, kept)
    return kept


def _likely(features: BlockFeatures, chances: Column) -> Mask:
    """On a page where no block is clearly content, the threshold falls to that with the best expected F1."""
    order = np.argsort(-chances)
    hits = np.cumsum((chances * features.size)[order])
    best = chances[order][np.argmax(hits / (np.cumsum(features.size[order]) + hits[-1]))]
    is_clear = features.is_declared_article and best >= 0.9 * LEAST_CHANCE
    return chances >= (LEAST_CHANCE_IN_ARTICLE if is_clear else min(float(best), LEAST_CHANCE))


def _complete_units(features: BlockFeatures, kept: Mask) -> None:
    """A list, a table or a quote loses no item if it is mostly kept, or is part of the text by its place."""
    blocks, size = features.blocks, features.size
    units, holds = defaultdict[Element, list[int]](list), Counter[Element]()
    for number, block in enumerate(blocks):
        holds.update(dict.fromkeys(block.path, block.size) if kept[number] else {})
        if unit := block.unit:
            units[unit].append(number)
    for unit, numbers in units.items():
        first, before = blocks[numbers[0]], blocks[numbers[0] - 1]
        is_nested = any(each.tag in ("li", "blockquote") for each in first.path[: first.path.index(unit)])
        is_announced = before.element.tag in ("h1", *_LABELS) or before.text.endswith(":") or is_nested
        is_among_text = 2 * holds[first.path[first.path.index(unit) - 1]] > holds[first.path[0]]
        is_led_to = numbers[0] and (
            kept[numbers[0] - 1] or (is_among_text and features.is_unmarked[numbers[0] - 1])
        )
        if (is_announced and is_led_to) or 2 * size[numbers] @ kept[numbers] >= size[numbers].sum():
            kept[numbers] |= features.is_unmarked[numbers]


def _match_labels(features: BlockFeatures, kept: Mask) -> None:
    """A label stays with what follows it, and the main heading unless an article's title stands for it."""
    tags = [block.element.tag for block in features.blocks]
    for number in reversed(range(len(kept) - 1)):
        if tags[number] in _LABELS or _is_title_of_code(features.blocks, number):
            kept[number] |= features.is_unmarked[number] and kept[number + 1]
    if not features.is_declared_article and "h1" not in compress(tags, kept):
        main = [number for number in range(int(kept.argmax())) if tags[number] == "h1"][-1:]
        kept[main] = ~features.is_mostly_links[main]


def _is_title_of_code(blocks: list[PageBlock], number: int) -> bool:
    """It begins a box that has only code besides."""
    title, code = blocks[number : number + 2]
    if code.element.tag != "pre" or title.linked:
        return False
    box = common_box(title, code)
    neighbours = blocks[number - 1 : number] + blocks[number + 2 : number + 3]
    return not any(box in each.path for each in neighbours)


def _drop_breadcrumbs(blocks: list[PageBlock], kept: Mask) -> None:
    """They end in the page's name, so the model takes them for its title."""
    found = list(compress(blocks, kept))
    headings = (block for block in found if block.element.tag == "h1")
    if start := next(chain(headings, (block for block in found if block.size >= SENTENCE)), None):
        for number, block in enumerate(blocks[: blocks.index(start)]):
            is_menu = any(map(_is_navigation, set(block.path).difference(start.path)))
            *steps, last = _steps_of(block.text)
            kept[number] &= not (is_menu or (steps and words_of(last) == start.words))


def _is_navigation(box: Element) -> bool:
    return box.tag == "nav" or box.get("role") == "navigation" or "breadcrumb" in box.get("class").lower()


def _with_pictures(everything: list[PageBlock], kept: list[PageBlock]) -> list[PageBlock]:
    """A block without words goes with the text on either side of it, or with that in its own box."""
    words_kept, last_kept, waiting, found = set(kept), None, list[PageBlock](), list(kept)
    for block in [*everything, None]:
        if block and not block.size:
            waiting.append(block)
            continue
        next_kept = block if block in words_kept else None
        near = [each.path[-2:][0] for each in (last_kept, next_kept) if each]
        found += [each for each in waiting if len(near) == 2 or any(box in each.path for box in near)]
        last_kept, waiting = next_kept, []
    return found


def _drop_ids_of_layout(kept: list[PageBlock]) -> None:
    """A box round nearly all the content would lend its id to the first heading."""
    holds = Counter[Element]()
    for block in kept:
        holds.update(dict.fromkeys(block.path[:-1], block.size))
    least = SHARE_OF_LAYOUT * max(holds.values(), default=0)
    for box, size in holds.items():
        if size >= least and box.tag in ("div", "main", "form"):
            box.attributes.pop("id", None)


def _prune(body: Element, wanted: set[Element], everything: list[PageBlock]) -> None:
    """A table's cell is only emptied, as the others would move into its column."""
    leaves, pending = {block.element for block in everything}, [body]
    while pending:
        if (element := pending.pop()) in leaves and element in wanted:
            continue
        children = element.elements() if element in wanted else []
        element.children = [child for child in children if child in wanted or child.tag in ("td", "th")]
        pending += element.elements()


def _chances(rows: Column) -> Column:
    log_odds = np.zeros(len(rows))
    pending = [(tree, np.arange(len(rows))) for tree in _trees()]
    while pending:
        tree, numbers = pending.pop()
        if not isinstance(tree, list):
            log_odds[numbers] += tree
        elif len(numbers):
            feature, threshold, low, high = tree
            is_low = rows[numbers, feature] <= threshold
            pending += [(low, numbers[is_low]), (high, numbers[~is_low])]
    chances: Column = 1 / (1 + np.exp(-log_odds))
    return chances


@cache
def _trees() -> list[Any]:
    """Each is a value, or a feature and a threshold with the trees for rows up to it and above it."""
    trees: list[Any] = json.loads(files("tucuxi_scrapy.texts").joinpath("selection.json").read_bytes())
    return trees
