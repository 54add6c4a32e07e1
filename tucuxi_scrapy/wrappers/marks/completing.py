"""Completes marks, so that learning from them loses nothing that was known."""

from collections.abc import Iterable

from tucuxi_scrapy.wrappers.elements import ancestors, whole_of
from tucuxi_scrapy.wrappers.examples import Example, Record, texts_of
from tucuxi_scrapy.wrappers.locating import loosely, places_meant
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.cells import PageCells
from tucuxi_scrapy.wrappers.repair.slots import consecutive_cells
from tucuxi_scrapy.wrappers.wrapper import Wrapper

MAX_ADDED_PAGES = 4


def with_what_it_reads(
    examples: list[Example], earlier: Wrapper, pages: Iterable[tuple[str, str]]
) -> list[Example]:
    """The marks, with what an earlier wrapper reads without doubt on their pages and on a few others.

    A field that it reads otherwise than the marks say is left to the marks.
    """
    readings = [_sure_records(earlier, example.url, example.html) for example in examples]
    pairs = [
        [
            (record, _same_record(record, read) or _record_around(record, read, earlier, e))
            for record in e.records
        ]
        for e, read in zip(examples, readings, strict=True)
    ]
    corrected = {
        name
        for page in pairs
        for marked, read in page
        for name in marked.keys() & read.keys()
        if not _agrees(marked, read, name)
    }
    many = {name for name, is_many in earlier.fields.items() if is_many}

    def completed(marked: Record, read: Record) -> Record:
        trusted = {name: value for name, value in read.items() if name not in corrected}
        # One value that is marked of a field with many stands for all.
        partial = {name for name in many & trusted.keys() if isinstance(marked.get(name), str)}
        return trusted | {name: value for name, value in marked.items() if name not in partial}

    found = [
        example._replace(
            records=[completed(*pair) for pair in page], without=example.without + earlier.view.without
        )
        for example, page in zip(examples, pairs, strict=True)
    ]
    marked_urls = {example.url for example in examples}
    for url, html in pages:
        read = (
            []
            if url in marked_urls
            else [completed({}, record) for record in _sure_records(earlier, url, html)]
        )
        if any(any(record.values()) for record in read):
            found.append(Example(url, html, read[:2] + read[2:][-1:]))
        if len(found) == len(examples) + MAX_ADDED_PAGES:
            break
    return found


def in_column_order(wrapper: Wrapper, earlier: Iterable[str]) -> Wrapper:
    """The fields of an earlier wrapper keep their order, and new ones follow."""
    fields = wrapper.rules.fields
    names = [name for name in dict.fromkeys([*earlier, *fields]) if name in fields]
    rules = wrapper.rules.model_copy(update={"fields": {name: fields[name] for name in names}})
    profiles = {name: wrapper.profiles[name] for name in names}
    return wrapper.model_copy(update={"rules": rules, "profiles": profiles})


def with_following_values(example: Example, page: PageMarkup, many: set[str]) -> Example:
    """A single text that is marked of a field with many stands for it and those like it that follow."""

    def completed(text: str) -> list[str]:
        cells = PageCells(page, ())
        runs = (consecutive_cells(cells, cell) for cell in cells.cells if page.value(cell.span) == text)
        listed = (run for run in runs if not {"a", "li"}.isdisjoint(run[0].tags[-2:]))
        return [text, *(page.value(cell.span) for cell in next(listed, [])[1:])]

    records = [
        {
            name: completed(value) if name in many and isinstance(value, str) else value
            for name, value in record.items()
        }
        for record in example.records
    ]
    return example._replace(records=records)


def _sure_records(wrapper: Wrapper, url: str, html: str) -> list[Record]:
    records, doubts, *_ = wrapper.read(PageMarkup(url, html))
    return [
        {name: record[name] for name in record if name not in doubted}
        for record, doubted in zip(records, doubts, strict=True)
    ]


def _same_record(marked: Record, read: list[Record]) -> Record:
    if len(read) == 1:
        return read[0]
    shared = [sum(_agrees(marked, record, name) for name in marked.keys() & record.keys()) for record in read]
    best = max(shared, default=0)
    return read[shared.index(best)] if best and shared.count(best) == 1 else {}


def _record_around(marked: Record, read: list[Record], wrapper: Wrapper, example: Example) -> Record:
    """For marks of new fields alone: the one record of a list that shares an element with them."""
    served = PageMarkup(example.url, example.html)
    page = wrapper.view.of(served)
    rows = wrapper.rules.extract(page) if read else []
    starts = [[span.start for result in row.values() for span in result.spans] for row in rows]

    def nearest(position: int) -> list[int]:
        for opener in ancestors(page, position):
            start, end = whole_of(page, opener)
            if inside := [n for n, row in enumerate(starts) if any(start <= at < end for at in row)]:
                return inside
        return []

    for text in (text for value in marked.values() for text in texts_of(value)):
        numbers = {n for span in places_meant(served, text) for n in nearest(page.moved(span).start)}
        if len(numbers) == 1:
            return read[numbers.pop()]
    return {}


def _agrees(marked: Record, read: Record, name: str) -> bool:
    """An address may be marked as a relative one."""
    own, others = ([loosely(text) for text in texts_of(record[name])] for record in (marked, read))
    is_found = all(
        any(o == text or (o.startswith("http") and o.endswith(text.lstrip("./"))) for o in others)
        for text in own
    )
    return is_found and (len(own) == len(others) or isinstance(marked[name], str))
