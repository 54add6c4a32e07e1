"""Writes a table of jobs to a file."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.operations.export.job_tables import TABLES
from tucuxi_scrapy.operations.export.page_tables import PAGE_TABLES
from tucuxi_scrapy.operations.export.selection import ExportOptions, PageSelection
from tucuxi_scrapy.operations.results import open_results
from tucuxi_scrapy.tables.cells import ColumnBatches, Table
from tucuxi_scrapy.tables.writers import write_rows, writer_for
from tucuxi_scrapy.texts.chunks import CHUNK_SIZE, MIN_CHUNK_SIZE, MIN_CHUNK_TOKENS

ARCHIVE_TABLES = ("cdxj", "wacz")
WITHOUT_ROWS = ("warc", *ARCHIVE_TABLES, "manifest")
TABLE_NAMES = [*PAGE_TABLES, *TABLES, *WITHOUT_ROWS]
WITHOUT_SCORES = ("edges", "failures", *ARCHIVE_TABLES)
PARTITIONED = ("edges", "nodes")
WHOLE = ExportOptions()


class Exported(NamedTuple):
    number: int
    unit: str  # row, page, capture, document or run


def export(folders: Iterable[Path], table: str, output: Path, options: ExportOptions = WHOLE) -> Exported:
    """The format follows the extension. `documents` as .md needs a job of one document."""
    check_table(table, options)
    if table == "documents" and output.suffix.lower() == ".md":
        return export_document(folders, None, output)
    with Jobs(folders).release_logs() if table in WITHOUT_SCORES else open_results(folders) as jobs:
        if table == "warc":
            from tucuxi_scrapy.operations.export.archives import write_warc

            return Exported(write_warc(jobs, output, options), "page")
        if table in ARCHIVE_TABLES:
            from tucuxi_scrapy.operations.export.archives import export_archive

            return Exported(export_archive(jobs, table, output, options), "capture")
        if table == "manifest":
            from tucuxi_scrapy.operations.export.manifest import write_manifest

            return Exported(write_manifest(jobs, output), "run")
        writer_for(output)  # refuses an unknown format before the table is computed
        columns, rows = read_table(jobs, table, options)
        return Exported(write_rows(rows, output, columns), "row")


def read_table(jobs: Jobs, name: str, options: ExportOptions = WHOLE) -> Table:
    """Its rows may have more than the columns that were asked for."""
    columns, rows = (
        PAGE_TABLES[name](PageSelection(jobs, options)) if name in PAGE_TABLES else TABLES[name](jobs)
    )
    if unknown := [column for column in options.columns if column not in columns]:
        raise InputError(f"`{name}` has no column {unknown[0]!r}; use one of {', '.join(columns)}.")
    return Table({column: columns[column] for column in options.columns} or columns, rows)


def export_parts(
    folders: Iterable[Path], table: str, output_folder: Path, options: ExportOptions = WHOLE
) -> Exported:
    """One of the PARTITIONED tables, as a folder of Parquet files."""
    from tucuxi_scrapy.tables.arrow import column_batches
    from tucuxi_scrapy.tables.parts import check_folder, replacing_parts

    check_folder(output_folder, table)  # before the table is computed
    with Jobs(folders).release_logs() if table in WITHOUT_SCORES else open_results(folders) as jobs:
        columns, rows = read_table(jobs, table, options)
        assert isinstance(rows, ColumnBatches)
        with replacing_parts(column_batches(rows.batches, columns), output_folder, table) as count:
            return Exported(count, "row")


def export_document(folders: Iterable[Path], url: str | None, output: Path) -> Exported:
    """The document that has this page, as Markdown."""
    from tucuxi_scrapy.documents.markdown import write_one

    with Jobs(folders).release_logs() as jobs:
        return Exported(write_one(jobs, url, output), "page")


def export_markdown(
    folders: Iterable[Path], table: str, output_folder: Path, options: ExportOptions = WHOLE
) -> Exported:
    """A file for each of the `documents`, or for each page of `texts`."""
    from tucuxi_scrapy.documents.markdown import write_all

    with open_results(folders) as jobs:
        if table == "documents":
            found = list(read_table(jobs, table, options).rows)
            return Exported(write_all(jobs, found, output_folder), "document")
        jobs.require_content()
        keeps = PageSelection(jobs, options).keeps
        found = [page | {"pages": [page["url"]]} for page in jobs.pages() if keeps(page["url"])]
        return Exported(write_all(jobs, found, output_folder), "page")


def check_table(name: str, options: ExportOptions = WHOLE) -> None:
    if name not in TABLE_NAMES:
        raise InputError(f"There is no table {name!r}; use one of {', '.join(TABLE_NAMES)}.")
    undescribed = options._replace(title=None, description=None, operator=None)
    if options != undescribed and name not in ("wacz", "warc"):
        raise InputError("--title, --description and --operator are for wacz and warc; leave them out.")
    if name in (*ARCHIVE_TABLES, "manifest") and undescribed != WHOLE:
        raise InputError(f"`{name}` covers the whole job; leave out the options that select or reshape.")
    if name in TABLES and (options.relevant or options.distinct or options.since):
        raise InputError(
            f"--relevant, --distinct and --since are for {', '.join(PAGE_TABLES)} and warc; leave them out."
        )
    if options.reshapes_records and name != "records":
        raise InputError("--key, --type and --join are for the table `records`; leave them out.")
    if options.of_type and name != "data":
        raise InputError("--of-type is for the table `data`; leave it out.")
    _check_chunk_options(name, options)


def _check_chunk_options(table: str, options: ExportOptions) -> None:
    given = {
        "--chunk-size": options.chunk_size is not None,
        "--chunk-tokens": options.chunk_tokens is not None,
        "--overlap": options.overlap,
        "--vectors": options.vectors,
    }
    if table != "chunks" and (option := next(filter(given.get, given), None)):
        raise InputError(f"{option} is for the table `chunks`; leave it out.")
    if given["--chunk-size"] and given["--chunk-tokens"]:
        raise InputError("A chunk has one size; give --chunk-size or --chunk-tokens, not both.")
    size, unit, least = CHUNK_SIZE, "characters", MIN_CHUNK_SIZE
    if options.chunk_tokens is not None:
        size, unit, least = options.chunk_tokens, "tokens", MIN_CHUNK_TOKENS
    elif options.chunk_size is not None:
        size = options.chunk_size
    if size < least:
        raise InputError(f"Chunks cannot have {size} {unit}; give {least} or more.")
    if not 0 <= options.overlap <= size // 2:
        raise InputError(
            f"Chunks of {size} {unit} cannot overlap by {options.overlap}; give 0 to {size // 2}."
        )
