"""Writes the pages that jobs kept as a web archive."""

from collections.abc import Callable
from datetime import UTC, datetime
from http.client import responses
from io import BytesIO
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.output import STANDARD_OUTPUT, replacing
from tucuxi_scrapy.version import __version__
from tucuxi_scrapy.web.content import Content

# These describe the body as it travelled. Scrapy takes each encoding that it undoes out of Content-Encoding.
OUTDATED = {"content-length", "transfer-encoding", "content-md5", "digest", "content-digest", "repr-digest"}
LEFT_OUT = OUTDATED | {"set-cookie"}  # archives get shared, and a cookie may open a session


def write_warc(jobs: Jobs, path: Path, is_wanted: Callable[[str], bool]) -> int:
    """Returns the number of pages written."""
    if not path.name.lower().endswith((".warc", ".warc.gz")) and path not in STANDARD_OUTPUT:
        raise InputError(f"Cannot tell the format of {path}; end its name with .warc.gz or .warc.")
    jobs.require_content()
    count = 0
    with replacing(path) as file:
        writer = WARCWriter(file, gzip=path.suffix.lower() == ".gz", warc_version="1.1")
        about = {"software": f"Tucuxi {__version__}", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record(path.name, about))
        for page, content in jobs.pages_with_content():
            if not is_wanted(page.url):
                continue
            date = datetime.fromisoformat(page.fetched_at).astimezone(UTC)
            record = writer.create_warc_record(
                page.url,
                "response",
                BytesIO(content.body),
                len(content.body),
                warc_headers_dict={"WARC-Date": f"{date:%Y-%m-%dT%H:%M:%SZ}"},
                http_headers=_headers(page.status, content),
            )
            writer.write_record(record)
            count += 1
    return count


def _headers(status: int, content: Content) -> StatusAndHeaders:
    fields = (line.decode("latin-1").partition(": ") for line in content.headers.splitlines())
    kept = [
        (name, value) for name, _, value in fields if name and name.isascii() and name.lower() not in LEFT_OUT
    ]
    kept.append(("Content-Length", str(len(content.body))))
    return StatusAndHeaders(f"{status} {responses.get(status, 'Unknown')}", kept, protocol="HTTP/1.1")
