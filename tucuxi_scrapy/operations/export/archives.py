"""Exports web archives: those that crawls wrote, or else one of the pages that jobs kept."""

from collections.abc import Callable
from datetime import datetime
from http.client import responses
from pathlib import Path

from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.crawling.archive.indexes import CaptureIndex, write_wacz
from tucuxi_scrapy.crawling.archive.records import RESPONSE, digest, new_fields, record, warcinfo
from tucuxi_scrapy.crawling.archive.responses import is_code
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.output import STANDARD_OUTPUT, replacing
from tucuxi_scrapy.web.http.content import Content

# These describe the body as it travelled. Scrapy takes each encoding that it undoes out of Content-Encoding.
OUTDATED = {"content-length", "transfer-encoding", "content-md5", "digest", "content-digest", "repr-digest"}
LEFT_OUT = OUTDATED | {"set-cookie"}  # archives get shared, and a cookie may open a session


def write_warc(jobs: Jobs, path: Path, is_wanted: Callable[[str], bool]) -> int:
    """Returns the number of pages written."""
    if not path.name.lower().endswith((".warc", ".warc.gz")) and path not in STANDARD_OUTPUT:
        raise InputError(f"Cannot tell the format of {path}; end its name with .warc.gz or .warc.")
    jobs.require_content()
    count, compressed = 0, path.suffix.lower() == ".gz"
    with replacing(path) as file:
        file.write(warcinfo(path.name, compressed=compressed))
        for page, content in jobs.pages_with_content():
            if not is_wanted(page.url):
                continue
            fields = new_fields("response", datetime.fromisoformat(page.fetched_at))
            fields |= {"WARC-Target-URI": page.url, "Content-Type": RESPONSE}
            fields["WARC-Payload-Digest"] = digest(content.body)
            file.write(record(fields, _head(page.status, content), content.body, compressed=compressed))
            count += 1
    return count


def _head(status: int, content: Content) -> bytes:
    """Values keep their bytes, whatever encoding the server meant."""
    lines = [f"HTTP/1.1 {status} {responses.get(status, 'Unknown')}".encode()]
    for line in content.headers.splitlines():
        name = line.partition(b": ")[0].decode("latin-1")
        if name and name.isascii() and name.lower() not in LEFT_OUT:
            lines.append(line)
    return b"\r\n".join([*lines, b"Content-Length: %d" % len(content.body), b"", b""])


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
