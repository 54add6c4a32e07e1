"""Counts what a query's pages did not give, so that an answer that lacks it is not taken for true."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from tucuxi_scrapy.mediator.sources import PageRecords, WrappedSource
from tucuxi_scrapy.utils.terminal import counted
from tucuxi_scrapy.web.urls.normalising import normalise

MIN_BLANK_RECORDS = 3  # fewer may all lack an optional field by chance


class Loss(NamedTuple):
    text: str
    is_grave: bool  # most pages have it, so the answer says nothing


def losses_of(
    source: WrappedSource, pages: Mapping[str, PageRecords], columns: Collection[str]
) -> Iterator[Loss]:
    """`pages` are all that the query read of the source, whether fetched or cached."""
    read = {url: page for url, page in sorted(pages.items()) if not page.failure}
    if empty := [url for url, page in read.items() if not page.records]:
        share = f"{len(empty):,} of {counted(len(read), 'page')}"
        cause = "Nothing was found, or the" if source.may_be_empty else "They are of another kind, or the"
        yield Loss(
            f"{source.name}: {share} gave no records. {cause} site has changed; if it has, mark {empty[0]}",
            not source.may_be_empty and 2 * len(empty) > len(read),
        )
    if filled := {url: page for url, page in read.items() if page.records}:
        for column in sorted(columns):
            if loss := _withheld(source, filled, column) or _blank(source, filled, column):
                yield loss


def _withheld(source: WrappedSource, pages: Mapping[str, PageRecords], column: str) -> Loss | None:
    reasons = {url: [row[column] for row in page.doubts if column in row] for url, page in pages.items()}
    if not (affected := [url for url in pages if reasons[url]]):
        return None
    worst = max(affected, key=lambda url: len(reasons[url]))
    lost = sum(2 * len(reasons[url]) > len(pages[url].records) for url in affected)
    values = counted(sum(map(len, reasons.values())), "value")
    return Loss(
        f"{source.name}.{column}: {values} withheld, on {len(affected):,} of {counted(len(pages), 'page')} "
        f"({reasons[worst][0]}), so rows may be missing or wrong; mark {column} on {worst}",
        2 * lost > len(pages),
    )


def _blank(source: WrappedSource, pages: Mapping[str, PageRecords], column: str) -> Loss | None:
    """An optional field raises no doubt when it is lost. It shows on a page where it was marked."""
    records = [record for page in pages.values() for record in page.records]
    if len(records) < MIN_BLANK_RECORDS or any(record.get(column) for record in records):
        return None
    marked = {normalise(example.url) for example in source.wrapper.examples if example.values.get(column)}
    had_it = [url for url in pages if normalise(url) in marked]
    return Loss(
        f"{source.name}.{column}: no value on any of {counted(len(pages), 'page')}; "
        f"if the site has changed, mark {column} on {[*had_it, *pages][0]}",
        bool(had_it),
    )
