"""Appends requests and their responses to a job's WARC files."""

import logging
import os
import sqlite3
import zlib
from collections.abc import Iterable
from datetime import datetime
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from tucuxi_scrapy.crawling.archive.files import FOLDER, WarcFile, warc_files
from tucuxi_scrapy.crawling.archive.records import (
    REQUEST,
    RESPONSE,
    UNDESCRIBED,
    Body,
    Description,
    Fields,
    digest,
    new_fields,
    read_records,
    record,
    size_of,
    streamed_record,
)

logger = logging.getLogger(__name__)

INDEX = "warc-index.sqlite"
FILE_BYTES = 10**9
EXCHANGES_PER_COMMIT = 500  # of the index; after a kill, the rest is read again from the files
IDENTICAL = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
BODY_KEY = "Tucuxi-Body-Key"  # a field of each response with status 200: equal bodies have equal keys
# What a revisit says of the response that holds its payload, and that response's own name for it.
REFERENCES = {
    "WARC-Refers-To": "WARC-Record-ID",
    "WARC-Refers-To-Target-URI": "WARC-Target-URI",
    "WARC-Refers-To-Date": "WARC-Date",
    "WARC-Payload-Digest": "WARC-Payload-Digest",
}
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, size INTEGER);
CREATE TABLE IF NOT EXISTS bodies (key TEXT UNIQUE, id TEXT, url TEXT, date TEXT, digest TEXT);
"""


class Exchange(NamedTuple):
    url: str
    date: datetime
    address: str | None
    request: bytes
    status: int
    head: bytes
    body: Body
    chunks: Body | None = None  # the body as it travelled, if that was in chunks
    truncated: str | None = None  # why the body is not whole, in WARC's word
    lacks_request_body: bool = False


class ArchiveWriter:
    """Each run begins a file. Nothing is buffered, so the files have every response before the job does.

    One thread may add bodies that are bytes while another adds bodies that are files. The two kinds go to
    separate WARC files, so that no page waits for a video.
    """

    def __init__(
        self, job_folder: Path, file_bytes: int = FILE_BYTES, description: Description = UNDESCRIBED
    ) -> None:
        self._description = description
        self._job_folder, self._file_bytes = job_folder, file_bytes
        (job_folder / FOLDER).mkdir(exist_ok=True)
        self._lock = Lock()  # for the index, and the numbering of files
        self._index = sqlite3.connect(job_folder / INDEX, check_same_thread=False)
        self._index.executescript(SCHEMA)
        self._files: dict[bool, WarcFile] = {}  # by whether they take streamed bodies
        self._indexed: dict[str, int] = {}  # how far each file is in the index, since its last commit
        self._count = 0
        self._recover()

    def add(self, exchange: Exchange) -> None:
        target = {"WARC-Target-URI": exchange.url}
        fields = new_fields("response", exchange.date) | target | {"Content-Type": RESPONSE}
        if exchange.address:
            fields["WARC-IP-Address"] = exchange.address
        payload = self._describe_payload(exchange, fields)
        request = new_fields("request", exchange.date) | target
        request |= {"WARC-Concurrent-To": fields["WARC-Record-ID"], "Content-Type": REQUEST}
        if exchange.lacks_request_body:
            request["WARC-Truncated"] = "unspecified"
        asked = record(request, exchange.request)
        blocks: Iterable[bytes]
        if isinstance(payload, bytes):
            blocks = [record(fields, exchange.head, payload) + asked]
        else:
            blocks = chain(streamed_record(fields, exchange.head, payload), [asked])
        self._append(fields, blocks, is_streamed=not isinstance(exchange.body, bytes))

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()
        self._commit()
        self._index.close()

    def _describe_payload(self, exchange: Exchange, fields: Fields) -> Body:
        """Completes the response's fields, and returns what its record is to hold of the payload."""
        payload = exchange.body if exchange.chunks is None else exchange.chunks
        # With any framing, which WARC 1.1 leaves out: `warcio check` would call each chunked reply damaged.
        fields["WARC-Payload-Digest"] = key = digest(payload)
        if exchange.truncated:
            fields["WARC-Truncated"] = exchange.truncated
        # Viewers seek a revisit's original by its URL alone, so only the answer to a GET can be one.
        elif exchange.status == 200 and size_of(exchange.body) and exchange.request.startswith(b"GET "):
            # A body is cut into other chunks each time.
            fields[BODY_KEY] = key if exchange.chunks is None else f"chunked {digest(exchange.body)}"
            if held := self._held(fields[BODY_KEY]):
                fields |= {
                    "WARC-Type": "revisit",
                    "WARC-Profile": IDENTICAL,
                    "WARC-Truncated": "length",
                } | held
                return b""
        return payload

    def _held(self, key: str) -> Fields:
        with self._lock:
            row = self._index.execute(
                "SELECT id, url, date, digest FROM bodies WHERE key = ?", [key]
            ).fetchone()
        return dict(zip(REFERENCES, row, strict=True)) if row else {}

    def _append(self, fields: Fields, blocks: Iterable[bytes], is_streamed: bool) -> None:
        if not (file := self._files.get(is_streamed)):
            with self._lock:
                self._files[is_streamed] = file = WarcFile(self._job_folder, self._description)
        file.append(blocks)
        if is_full := file.size >= self._file_bytes:
            self._files.pop(is_streamed).close()
        with self._lock:
            self._note(fields)
            self._indexed[file.name] = file.size
            self._count += 1
            if is_full or is_streamed or self._count % EXCHANGES_PER_COMMIT == 0:
                self._commit()

    def _note(self, fields: Fields) -> None:
        if (key := fields.get(BODY_KEY)) and fields["WARC-Type"] == "response":
            row = key, *(fields[name] for name in REFERENCES.values())
            self._index.execute("REPLACE INTO bodies VALUES (?, ?, ?, ?, ?)", row)

    def _commit(self) -> None:
        self._index.executemany("REPLACE INTO files VALUES (?, ?)", self._indexed.items())
        self._index.commit()
        self._indexed.clear()

    def _recover(self) -> None:
        """Indexes what the index has missed, and cuts off a record that was half written."""
        sizes = {path: path.stat().st_size for path in warc_files(self._job_folder)}
        indexed = dict(self._index.execute("SELECT name, size FROM files"))
        if any(sizes.get(self._job_folder / FOLDER / name, 0) < size for name, size in indexed.items()):
            # No revisit may refer to a record that is gone.
            self._index.executescript("DELETE FROM bodies; DELETE FROM files;")
            indexed = {}
        for path, size in sizes.items():
            end = indexed.get(path.name, 0)
            try:
                for stored in read_records(path, end):
                    self._note(stored.fields)
                    end = stored.offset + stored.length
            except zlib.error:
                logger.warning("%s is damaged after byte %d, and is left as it is.", path, end)
            else:
                if not end:
                    path.unlink()
                elif end < size:
                    os.truncate(path, end)
            self._indexed[path.name] = end
        self._commit()
