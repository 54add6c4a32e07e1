"""A job's records, the pages that are held back for a repair, and its wrapper as it now stands."""

from pathlib import Path
from typing import Any, NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.http.inputs import input_file
from tucuxi_scrapy.wrappers.wrapper import Extraction, Wrapper

WRAPPER_FILE = "wrapper.json"
REPAIRS_FILE = "repairs.txt"
WRAPPER_FACT = "current wrapper"


class Record(dict[str, Any]):
    """A row of `records`, as an item."""


class ExtractedRecords(NamedTuple):
    """What one page gave."""

    rows: list[Record]
    held: str | None = None  # its HTML, while it waits to be read again

    @classmethod
    def of(
        cls, url: str, extraction: Extraction, fields: list[str], held: str | None = None
    ) -> "ExtractedRecords":
        rows = [
            Record(
                {"_url": url}
                | {field: record.get(field) for field in fields}
                | {"_doubts": [f"{field}: {reason}" for field, reason in doubts.items()]}
            )
            for record, doubts in zip(extraction.records, extraction.doubts, strict=True)
        ]
        return cls(rows, held)

    def store(self, job: JobWriter, url: str) -> None:
        job.add_records(url, self.rows, self.held)


def record_columns(jobs: Jobs) -> dict[str, Any]:
    columns: dict[str, Any] = {"_url": str}
    for job in jobs.jobs:
        if (fields := job.fact("fields")) is None:
            raise InputError(f"{job.folder} has no records; name a job of `tucuxi crawl wrapper`.")
        columns |= {field: list[str] if is_many else str for field, is_many in fields.items()}
    return columns | {"_doubts": list[str]}


def read_wrapper(source: str) -> Wrapper:
    """From a file, a URL, inline JSON, or the job in which it was last used."""
    if source.lstrip().startswith("{"):
        return Wrapper.from_json(source, "The wrapper")
    with input_file(source) as file:
        if file:
            return Wrapper.from_json(read_text(file.path), source)
    if (Path(source[:1000]) / WRAPPER_FILE).is_file():
        return read_wrapper(str(Path(source, WRAPPER_FILE)))
    raise InputError(f"There is no wrapper {source[:200]}; make one with `tucuxi learn`, or check the path.")
