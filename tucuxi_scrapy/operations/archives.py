"""Exports the web archives that crawls wrote."""

from pathlib import Path

from tucuxi_scrapy.archive.files import warc_files
from tucuxi_scrapy.archive.indexes import CaptureIndex, write_wacz
from tucuxi_scrapy.archive.replies import is_code
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.output import STANDARD_OUTPUT, replacing


def export_archive(jobs: Jobs, table: str, path: Path) -> int:
    """`table` is cdxj or wacz. Returns the number of captures in the index."""
    if path.suffix.lower() != f".{table}" and path not in STANDARD_OUTPUT:
        raise InputError(f"Cannot tell the format of {path}; end its name with .{table}.")
    for job in jobs.jobs:
        if not warc_files(job.folder):
            raise InputError(f"{job.folder} has no archive; crawl with -a archive=true.")
    index = CaptureIndex({file.name: file for job in jobs.jobs for file in warc_files(job.folder)}.values())
    with replacing(path) as file:
        if table == "cdxj":
            file.writelines(index.lines)
        else:
            write_wacz(file, index, _titles(jobs).items())
    return len(index.lines)


def _titles(jobs: Jobs) -> dict[str, str | None]:
    """Of the pages but stylesheets and scripts, and then of those that are gone but still archived."""
    titles = {page["url"]: page["title"] for page in jobs.pages() if not is_code(page["content_type"] or "")}
    for job in jobs.jobs:
        gone = {change.url: change.title for change in job.history.changes() if change.change == "gone"}
        titles |= {url: title for url, title in gone.items() if url not in titles}
    return titles
