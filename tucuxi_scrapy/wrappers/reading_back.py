"""Checks that a wrapper reads its own marks."""

from collections.abc import Iterator
from urllib.parse import unquote

from tucuxi_scrapy.wrappers.examples import Example, Record, Value, texts_of
from tucuxi_scrapy.wrappers.locating import loosely
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.verification import quoted
from tucuxi_scrapy.wrappers.wrapper import Wrapper


def misreadings(wrapper: Wrapper, example: Example, page: PageMarkup) -> Iterator[str]:
    """A sentence for each marked record that it does not give."""
    where, (records, doubts, *_) = example.place or example.url, wrapper.read(page)
    if records and not example.records:
        yield f"{where}: nothing tells this page from those that hold records; mark another of each kind."
    for marked in example.records:
        if not any(marked.values()):
            continue
        if not records:
            yield f"{where}: the rules find no record on this page; mark another page like it."
            return
        differences = [_differing(page, marked, record) for record in records]
        nearest = min(range(len(records)), key=lambda number: len(differences[number]))
        for name in differences[nearest][:1]:
            read = doubts[nearest].get(name) or _shown(records[nearest][name])
            yield (
                f"{where}: the {name} is marked as {_shown(marked[name])}, but the rules give: {read}; "
                "check that its marks mean the same place on every page, or mark another page like this."
            )


def _differing(page: PageMarkup, marked: Record, read: Record) -> list[str]:
    def forms(value: Value) -> set[str]:
        return {loosely(unquote(page.absolute(text))) for text in texts_of(value)}

    def texts(value: Value) -> set[str]:
        return set(map(loosely, texts_of(value)))

    return [
        name
        for name, value in marked.items()
        if texts(value) != texts(read[name]) and forms(value) != forms(read[name])
    ]


def _shown(value: Value) -> str:
    return ", ".join(map(quoted, texts_of(value)[:5])) or "nothing"
