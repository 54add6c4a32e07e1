"""Writes the pages that jobs kept as a web archive."""

from collections.abc import Callable
from datetime import datetime
from http.client import responses
from pathlib import Path

from tucuxi_scrapy.archive.records import RESPONSE, digest, new_fields, record, warcinfo
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.output import STANDARD_OUTPUT, replacing
from tucuxi_scrapy.web.content import Content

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
