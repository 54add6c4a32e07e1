"""The tables whose rows belong to pages, of which an export may keep some."""

from collections.abc import Callable

from tucuxi_scrapy.job.columns import PAGE_COLUMNS, SCORE_COLUMNS, convert
from tucuxi_scrapy.operations.export.selection import PageSelection
from tucuxi_scrapy.tables.cells import Table


def pages(selection: PageSelection) -> Table:
    jobs, extra = selection.jobs, selection.jobs.extra_columns()
    columns = PAGE_COLUMNS | (SCORE_COLUMNS if jobs.scored else {}) | extra
    rows = (
        row | {name: convert(row.get(name), kind) for name, kind in extra.items()}
        for row in jobs.pages()
        if selection.keeps(row["url"])
    )
    if "duplicate_of" in extra or not any(job.has_content() for job in jobs.jobs):
        return Table(columns, rows)
    marked = (row | {"duplicate_of": selection.duplicates.get(str(row["url"]))} for row in rows)
    return Table(columns | {"duplicate_of": str}, marked)


def texts(selection: PageSelection) -> Table:
    from tucuxi_scrapy.texts.store import page_texts

    columns = dict.fromkeys(("url", "title", "text", "markdown", "author", "date", "language"), str)
    found = page_texts(selection.jobs, selection.keeps)
    return Table(columns, ({name: getattr(text, name) for name in columns} for text in found))


def chunks(selection: PageSelection) -> Table:
    from tucuxi_scrapy.operations.export.chunk_table import chunk_table

    return chunk_table(selection)


def data(selection: PageSelection) -> Table:
    from tucuxi_scrapy.job.declared_table import declared_table

    return declared_table(selection.jobs, selection.options.of_type, selection.keeps)


def documents(selection: PageSelection) -> Table:
    """A document is kept, whole, if one of its pages is."""
    from tucuxi_scrapy.documents import store

    columns = {"url": str, "title": str, "pages": list[str]} | (
        {"score": float} if selection.jobs.scored else {}
    )
    return Table(
        columns, [row for row in store.documents(selection.jobs) if any(map(selection.keeps, row["pages"]))]
    )


def records(selection: PageSelection) -> Table:
    from tucuxi_scrapy.operations.export.records import record_table

    return record_table(selection)


def changes(selection: PageSelection) -> Table:
    from tucuxi_scrapy.crawling.refresh.differences import COLUMNS, row_of

    found = (
        (job, change)
        for job in selection.jobs.jobs
        for change in job.history.changes(selection.options.since)
    )
    return Table(COLUMNS, (row_of(job, change) for job, change in found if selection.keeps(change.url)))


PAGE_TABLES: dict[str, Callable[[PageSelection], Table]] = {
    table.__name__: table for table in (pages, texts, chunks, records, data, documents, changes)
}
