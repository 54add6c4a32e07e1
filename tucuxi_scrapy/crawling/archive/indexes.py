"""A CDXJ index of WARC files, and a WACZ package of both."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit
from zipfile import ZipFile

from tucuxi_scrapy.crawling.archive.records import StoredRecord, read_records
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.version import __version__
from tucuxi_scrapy.web.http.framing import status_line

COPY_BYTES = 2**20

_content_type = re.compile(rb"\ncontent-type[ \t]*:[ \t]*([^\s;,]+)", re.IGNORECASE).search
_head_end = re.compile(rb"\n\r?\n")


class CaptureIndex:
    """Of the files as they are now, though a crawl may be adding to them."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.lines: list[bytes] = []
        self.sizes: dict[Path, int] = {}  # up to the end of the last whole record
        self.dates: dict[str, str] = {}  # of each URL's last capture that shows it, and not its 404
        for path in files:
            try:
                for stored in read_records(path):
                    self._add(path, stored)
            except zlib.error:
                raise InputError(f"{path} is damaged; move it out of its folder.") from None
        self.lines.sort()

    def _add(self, path: Path, stored: StoredRecord) -> None:
        self.sizes[path], fields = stored.offset + stored.length, stored.fields
        if fields.get("WARC-Type") not in ("response", "revisit"):
            return
        head = _head_end.split(stored.start, 1)[0]
        status = status_line(head.partition(b"\n")[0]).split()[1].decode("latin-1")
        if "WARC-Truncated" in fields or status == "304":
            return  # a replay would show it in place of the whole response
        url, date = fields["WARC-Target-URI"], fields["WARC-Date"]
        mime = found[1].decode("latin-1") if (found := _content_type(head)) else "unk"
        entry = {
            "url": url,
            "mime": "warc/revisit" if fields["WARC-Type"] == "revisit" else mime,
            "status": status,
            "digest": fields.get("WARC-Payload-Digest"),
            "length": str(stored.length),
            "offset": str(stored.offset),
            "filename": path.name,
        }
        self.lines.append(f"{surt(url)} {re.sub('[^0-9]', '', date)[:14]} {json.dumps(entry)}\n".encode())
        if status.startswith("2"):
            self.dates[url] = max(date, self.dates.get(url, date))


def surt(url: str) -> str:
    """The key by which replay tools look a URL up."""
    parts = urlsplit(url.lower())
    host = ",".join(reversed(re.sub(r"^www\d*\.", "", parts.hostname or "").split(".")))
    port = f":{parts.port}" if parts.port else ""
    query = "?" + "&".join(sorted(parts.query.split("&"))) if parts.query else ""
    return f"{host}{port}){parts.path or '/'}{query}"


def write_wacz(file: BinaryIO, index: CaptureIndex, titles: Iterable[tuple[str, str | None]]) -> None:
    """WACZ 1.1.1. `titles` has each page's URL and title. Nothing is compressed, so that readers can seek."""
    pages = [{"format": "json-pages-1.0", "id": "pages", "title": "All pages"}]
    pages += (
        {"url": url, "ts": date, "title": title or url}
        for url, title in titles
        if (date := index.dates.get(url.partition("#")[0]))
    )
    with ZipFile(file, "w") as package:
        add = partial(_add_file, package)
        resources = [add(f"archive/{path.name}", _blocks(path, size)) for path, size in index.sizes.items()]
        resources += add("indexes/index.cdx", index.lines), add("pages/pages.jsonl", _json_lines(pages))
        about = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "software": f"Tucuxi {__version__}",
            "created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "resources": resources,
        }
        listed = add("datapackage.json", _json_lines([about]))
        add("datapackage-digest.json", _json_lines([{"path": listed["path"], "hash": listed["hash"]}]))


def _add_file(package: ZipFile, path: str, blocks: Iterable[bytes]) -> dict[str, Any]:
    hashed, size = sha256(), 0
    with package.open(path, "w", force_zip64=True) as member:
        for block in blocks:
            hashed.update(block)
            size += member.write(block)
    return {"name": Path(path).name, "path": path, "hash": f"sha256:{hashed.hexdigest()}", "bytes": size}


def _blocks(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(min(COPY_BYTES, size - file.tell())):
            yield block


def _json_lines(values: Sequence[Mapping[str, Any]]) -> Iterator[bytes]:
    return (f"{json.dumps(value)}\n".encode() for value in values)
