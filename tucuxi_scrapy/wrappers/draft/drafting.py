"""Drafts marks from pages that nobody has marked, and keeps the fields that a wrapper reads back."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.draft.details import describes_one_thing, detail_records
from tucuxi_scrapy.wrappers.draft.lists import RepeatedBlock, list_records, repeated_blocks
from tucuxi_scrapy.wrappers.draft.pages import main_content
from tucuxi_scrapy.wrappers.examples import Example, Record, Value, texts_of
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.linked_data import properties
from tucuxi_scrapy.wrappers.locating import occurrences
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.wrapper import Wrapper

_MIN_LIST_SHARE = 0.4  # of the text that differs between pages, for them to be lists
_MIN_READ_BACK = 0.9  # of a field's values, marked or not
_TRIED_LISTS = 3


class MarksDraft(NamedTuple):
    examples: list[Example]
    wrapper: Wrapper
    dropped: list[str]  # fields that did not read back


def draft(examples: list[Example], kind: str | None = None) -> MarksDraft:
    """`examples` have no records yet. Without `kind`, the pages tell whether they are lists."""
    pages = [PageMarkup(example.url, example.html) for example in examples]
    for records in _proposals(examples, pages, kind):
        if drafted := _verified(examples, pages, records):
            return drafted
    raise InputError(
        f"Found no {'list' if kind == 'list' else 'fields'} that a wrapper could read; "
        "name three pages of one kind that differ, or write the marks yourself."
    )


def _proposals(
    examples: list[Example], pages: list[PageMarkup], kind: str | None
) -> Iterator[list[list[Record]]]:
    """Each page's records, the likeliest reading first."""
    trees = [main_content(example.html) for example in examples]
    contents = [PageMarkup(page.url, tree.html or "") for page, tree in zip(pages, trees, strict=True)]
    if kind == "list" or not (kind or all(map(describes_one_thing, pages))):
        lists = _lists(trees, contents)
        likely = [blocks for share, blocks in lists if share >= _MIN_LIST_SHARE]
        if kind or len(pages) == 1:  # a lone page does not show which of its text is fixed
            likely += [blocks for _, blocks in lists if any(block and block.has_header for block in blocks)]
        likely += [blocks for _, blocks in lists if kind]
        yield from map(list_records, likely[:_TRIED_LISTS])
    if kind != "list":
        yield [[record] for record in detail_records(pages, contents)]


def _lists(
    trees: list[LexborHTMLParser], contents: list[PageMarkup]
) -> list[tuple[float, list[RepeatedBlock | None]]]:
    """The blocks that most pages have, by their share of the text that is not on every page."""
    texts = [[node.text for node in content.nodes] for content in contents]
    fixed = set(texts[0]).intersection(*texts) if len(texts) > 1 else set()
    whole = sum(len(text) for page in texts for text in page if text not in fixed)
    found = list(map(repeated_blocks, trees))
    lists = []
    for key, count in Counter(key for blocks in found for key in blocks).items():
        blocks = [of_page.get(key) for of_page in found]
        if 2 * count > len(trees) and not _are_properties([block for block in blocks if block]):
            size = sum(len(text) for block in blocks if block for text in block.texts() if text not in fixed)
            size = max(size, sum(block.article_length for block in blocks if block))
            lists.append((size / max(whole, 1), blocks))

    def rank(share: float, blocks: list[RepeatedBlock | None]) -> tuple[bool, float]:
        return share >= _MIN_LIST_SHARE and any(block and block.article_length for block in blocks), share

    return sorted(lists, key=lambda entry: rank(*entry), reverse=True)


def _are_properties(blocks: list[RepeatedBlock]) -> bool:
    """Whether the rows are labels with their values: pairs that begin with the same words on each page."""
    firsts = [{row.get(block.slots[0], "") for row in block.rows} for block in blocks]
    shared = [text for text in firsts[0].intersection(*firsts) if any(map(str.isalpha, text))]
    are_pairs = all(sum(not slot.is_address for slot in block.slots) <= 2 for block in blocks)
    return len(blocks) > 1 and are_pairs and 2 * len(shared) > min(map(len, firsts))


def _verified(
    examples: list[Example], pages: list[PageMarkup], records: list[list[Record]]
) -> MarksDraft | None:
    proposed = list(dict.fromkeys(name for of_page in records for record in of_page for name in record))
    marked = [of_page[:2] + of_page[2:][-1:] for of_page in records]
    names = [
        name for name in proposed if all(_is_on(*each, name) for each in zip(pages, marked, strict=True))
    ]
    may_mark_more, improved = True, None
    while names:
        learned, improved = improved or _learned(examples, marked, names), None
        if not learned:
            # One field that cannot be learned must not cost the others.
            kept = [name for name in names if _learned(examples, marked, [names[0], name])]
            names = kept if kept != names else []
            continue
        read = [learned.wrapper.read(page).records for page in pages]
        misread = [name for name in names if _agreement(name, pages, records, read) < _MIN_READ_BACK]
        if not misread:
            return learned._replace(dropped=[name for name in proposed if name not in names])
        more = [_with_misread(*each, misread) for each in zip(pages, records, marked, read, strict=True)]
        if may_mark_more and more != marked and (improved := _learned(examples, more, names)):
            marked = more
        else:
            names = [name for name in names if name not in misread]
        may_mark_more = False
    return None


def _learned(examples: list[Example], marked: list[list[Record]], names: list[str]) -> MarksDraft | None:
    drafted = [
        example._replace(records=[{name: record[name] for name in names} for record in of_page])
        for example, of_page in zip(examples, marked, strict=True)
        if of_page
    ]
    try:
        return MarksDraft(drafted, learn(drafted), [])
    except InputError:
        return None


def _with_misread(
    page: PageMarkup, proposed: list[Record], marked: list[Record], read: list[Record], names: list[str]
) -> list[Record]:
    """The marks, and for each field a record that was misread: it has markup that they did not show."""
    more = []
    for name in names:
        found = {_spelling(page, record[name]) for record in read}
        more += [
            record for record in proposed if record[name] and _spelling(page, record[name]) not in found
        ][:1]
    return [record for record in proposed if any(record is each for each in (*marked, *more))]


def _is_on(page: PageMarkup, records: list[Record], name: str) -> bool:
    return all(
        occurrences(page, text) or any(text in values for values in properties(page).values())
        for record in records
        for text in texts_of(record[name])
    )


def _agreement(
    name: str, pages: list[PageMarkup], proposed: list[list[Record]], read: list[list[Record]]
) -> float:
    """The share of the proposed values that were read, in any order: the wrapper may find more rows."""
    wanted: Counter[object] = Counter()
    found: Counter[object] = Counter()
    for page, ours, theirs in zip(pages, proposed, read, strict=True):
        wanted.update(_spelling(page, record[name]) for record in ours if record[name])
        found.update(_spelling(page, record[name]) for record in theirs if record[name])
    return (wanted & found).total() / max(wanted.total(), 1)


def _spelling(page: PageMarkup, value: Value) -> object:
    """The same for a relative address as for its absolute one, and whatever the spacing."""
    return page.url, frozenset(page.absolute("".join(text.split())) for text in texts_of(value))
