"""Writes a table of jobs to a file."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.operations.tables import TABLES
from tucuxi_scrapy.tables.writers import write_rows, writer_for


class Exported(NamedTuple):
    number: int
    unit: str  # row, page or document


def export(folders: Iterable[Path], table: str, output: Path) -> Exported:
    """The format follows the extension. `documents` as .md needs a job of one document."""
    check_table(table)
    if table == "documents" and output.suffix.lower() == ".md":
        return export_document(folders, None, output)
    with Jobs(folders) as jobs:
        if table == "warc":
            from tucuxi_scrapy.operations.warc import write_warc

            return Exported(write_warc(jobs, output), "page")
        writer_for(output)  # refuses an unknown format before the table is computed
        columns, rows = TABLES[table](jobs)
        return Exported(write_rows(rows, output, columns), "row")


def export_document(folders: Iterable[Path], url: str | None, output: Path) -> Exported:
    """The document that has this page, as Markdown."""
    from tucuxi_scrapy.documents.markdown import write_one

    with Jobs(folders) as jobs:
        return Exported(write_one(jobs, url, output), "page")


def export_documents(folders: Iterable[Path], output_folder: Path) -> Exported:
    """A Markdown file for each document."""
    from tucuxi_scrapy.documents.markdown import write_all

    with Jobs(folders) as jobs:
        return Exported(write_all(jobs, output_folder), "document")


def check_table(name: str) -> None:
    if name not in TABLES and name != "warc":
        raise InputError(f"There is no table {name!r}; use one of {', '.join(TABLES)}, warc.")
