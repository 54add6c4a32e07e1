"""Appends requests and their replies to a job's WARC files."""

import logging
import os
import secrets
import sqlite3
import zlib
from datetime import datetime
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.archive.records import (
    REQUEST,
    RESPONSE,
    Fields,
    digest,
    new_fields,
    read_records,
    record,
    warcinfo,
)

logger = logging.getLogger(__name__)

FOLDER = "warc"
INDEX = "warc-index.sqlite"
FILE_BYTES = 10**9
EXCHANGES_PER_COMMIT = 500  # of the index; after a kill, the rest is read again from the files
PROFILE = "http://netpreserve.org/warc/1.1/revisit/"
NOT_MODIFIED, IDENTICAL = f"{PROFILE}server-not-modified", f"{PROFILE}identical-payload-digest"
BODY_KEY = "Tucuxi-Body-Key"  # a field of each reply with status 200: equal bodies have equal keys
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
CREATE TABLE IF NOT EXISTS urls (url TEXT PRIMARY KEY, key TEXT);
"""


class Exchange(NamedTuple):
    url: str
    date: datetime
    address: str | None
    request: bytes
    status: int
    head: bytes
    body: bytes
    chunks: bytes | None = None  # the body as it travelled, if that was in chunks
    truncated: str | None = None  # why the body is not whole, in WARC's word
    lacks_request_body: bool = False


def warc_files(job_folder: Path) -> list[Path]:
    return sorted((job_folder / FOLDER).glob("*.warc.gz"))


class ArchiveWriter:
    """Each run begins a file. Nothing is buffered, so the files have every reply before the job does."""

    def __init__(self, job_folder: Path, file_bytes: int = FILE_BYTES) -> None:
        self._job_folder, self._file_bytes = job_folder, file_bytes
        (job_folder / FOLDER).mkdir(exist_ok=True)
        self._index = sqlite3.connect(job_folder / INDEX)
        self._index.executescript(SCHEMA)
        self._file: FileIO | None = None
        self._name, self._size, self._count = "", 0, 0
        self._recover()

    def add(self, exchange: Exchange) -> None:
        target = {"WARC-Target-URI": exchange.url}
        reply = new_fields("response", exchange.date) | target | {"Content-Type": RESPONSE}
        if exchange.address:
            reply["WARC-IP-Address"] = exchange.address
        payload = self._describe_payload(exchange, reply)
        request = new_fields("request", exchange.date) | target
        request |= {"WARC-Concurrent-To": reply["WARC-Record-ID"], "Content-Type": REQUEST}
        if exchange.lacks_request_body:
            request["WARC-Truncated"] = "unspecified"
        self._append(record(reply, exchange.head, payload) + record(request, exchange.request))
        self._note(reply)
        self._count += 1
        if self._size >= self._file_bytes:
            self._close_file()
        elif self._count % EXCHANGES_PER_COMMIT == 0:
            self._commit(self._name, self._size)

    def close(self) -> None:
        self._close_file()
        self._index.close()

    def _describe_payload(self, exchange: Exchange, fields: Fields) -> bytes:
        """Completes the reply's fields, and returns what its record is to hold of the payload."""
        if exchange.status == 304:
            fields |= {"WARC-Type": "revisit", "WARC-Profile": NOT_MODIFIED}
            fields |= self._held("(SELECT key FROM urls WHERE url = ?)", exchange.url)
            return b""
        payload = exchange.body if exchange.chunks is None else exchange.chunks
        fields["WARC-Payload-Digest"] = key = digest(payload)
        if exchange.truncated:
            fields["WARC-Truncated"] = exchange.truncated
        elif exchange.status == 200 and exchange.body:
            # A body is cut into other chunks each time.
            fields[BODY_KEY] = key if exchange.chunks is None else f"chunked {digest(exchange.body)}"
            if held := self._held("?", fields[BODY_KEY]):
                fields |= {"WARC-Type": "revisit", "WARC-Profile": IDENTICAL} | held
                return b""
        return payload

    def _held(self, key: str, value: str) -> Fields:
        query = f"SELECT id, url, date, digest FROM bodies WHERE key = {key}"
        row = self._index.execute(query, (value,)).fetchone()
        return dict(zip(REFERENCES, row, strict=True)) if row else {}

    def _note(self, fields: Fields) -> None:
        if key := fields.get(BODY_KEY):
            self._index.execute("REPLACE INTO urls VALUES (?, ?)", (fields["WARC-Target-URI"], key))
            if fields["WARC-Type"] == "response":
                row = key, *(fields[name] for name in REFERENCES.values())
                self._index.execute("REPLACE INTO bodies VALUES (?, ?, ?, ?, ?)", row)

    def _append(self, data: bytes) -> None:
        if not self._file:
            numbers = (path.name.partition("-")[0] for path in warc_files(self._job_folder))
            number = max(map(int, filter(str.isdecimal, numbers)), default=0) + 1
            self._name = f"{number:05}-{secrets.token_hex(6)}.warc.gz"  # unlike those of other jobs
            self._file, self._size = FileIO(self._job_folder / FOLDER / self._name, "a"), 0
        if not self._size:
            data = warcinfo(self._name) + data
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            self._file.truncate(self._size)
            raise
        self._size += len(data)

    def _close_file(self) -> None:
        if file := self._file:
            self._file = None
            with file:
                os.fsync(file.fileno())
            self._commit(self._name, self._size)

    def _commit(self, name: str, size: int) -> None:
        self._index.execute("REPLACE INTO files VALUES (?, ?)", (name, size))
        self._index.commit()

    def _recover(self) -> None:
        """Indexes what the index has missed, and cuts off a record that was half written."""
        sizes = {path: path.stat().st_size for path in warc_files(self._job_folder)}
        indexed = dict(self._index.execute("SELECT name, size FROM files"))
        if any(sizes.get(self._job_folder / FOLDER / name, 0) < size for name, size in indexed.items()):
            # No revisit may refer to a record that is gone.
            self._index.executescript("DELETE FROM bodies; DELETE FROM urls; DELETE FROM files;")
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
            self._commit(path.name, end)
