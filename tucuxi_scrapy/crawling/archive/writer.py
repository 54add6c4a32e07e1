"""Appends requests and their responses to a job's WARC files."""

import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from tucuxi_scrapy.crawling.archive.files import FOLDER, WarcFile, warc_files
from tucuxi_scrapy.crawling.archive.page_loads import PageLoad
from tucuxi_scrapy.crawling.archive.records import (
    REQUEST,
    RESPONSE,
    UNDESCRIBED,
    Body,
    Description,
    Fields,
    digest,
    new_fields,
    record,
    size_of,
    streamed_record,
)
from tucuxi_scrapy.crawling.archive.warc_index import BODY_KEY, Place, WarcIndex, request_digest

logger = logging.getLogger(__name__)

FILE_BYTES = 10**9
RECORDS_PER_COMMIT = 500  # of the index; after a kill, the rest is read again from the files
IDENTICAL = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
REVISIT = {"WARC-Type": "revisit", "WARC-Profile": IDENTICAL, "WARC-Truncated": "length"}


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
    is_shared: bool = False  # it was fetched for a page, and may answer others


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
        self._lock = Lock()  # for commits of the index, and the numbering of files
        self.index = WarcIndex.for_writing(job_folder)
        self._files: dict[bool, WarcFile] = {}  # by whether they take streamed bodies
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
        method = exchange.request.partition(b" ")[0].decode("latin-1")
        sent = (
            None
            if exchange.lacks_request_body
            else request_digest(exchange.request.partition(b"\r\n\r\n")[2])
        )
        with self._appending(fields, blocks, is_streamed=not isinstance(exchange.body, bytes)) as place:
            self.index.add_exchange(
                place, fields, exchange.status, exchange.head, (method, sent), exchange.is_shared
            )

    def add_page_load(self, load: PageLoad) -> None:
        now = datetime.now(UTC)
        for uri, content_type, block in load.resources(now):
            fields = new_fields("resource", now) | {"WARC-Target-URI": uri, "Content-Type": content_type}
            fields["WARC-Payload-Digest"] = digest(block)
            with self._appending(fields, [record(fields, block)], is_streamed=False):
                pass

    def note_named(self, url: str, urls: list[str]) -> None:
        """What the URL's latest body names, which spares a reader the parse."""
        self.index.add_named(url.partition("#")[0], time.time(), urls)

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()
        self.index.commit()
        self.index.close()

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
            if held := self.index.references_to(fields[BODY_KEY]):
                fields |= REVISIT | held
                return b""
        return payload

    @contextmanager
    def _appending(self, fields: Fields, blocks: Iterable[bytes], is_streamed: bool) -> Iterator[Place]:
        """What the caller adds to the index meanwhile is committed with the record."""
        if not (file := self._files.get(is_streamed)):
            with self._lock:
                self._files[is_streamed] = file = WarcFile(self._job_folder, self._description)
        place = Place(file.name, file.append(blocks))
        if is_full := file.size >= self._file_bytes:
            self._files.pop(is_streamed).close()
        with self._lock:
            self.index.add_record(place, fields)
            yield place
            self.index.reach(file.name, file.size)
            self._count += 1
            if is_full or is_streamed or self._count % RECORDS_PER_COMMIT == 0:
                self.index.commit()

    def _recover(self) -> None:
        """Indexes what the index has missed, and cuts off a record that was half written."""
        indexed = self.index.sizes()
        for path in warc_files(self._job_folder):
            end, is_damaged = self.index.add_file(path, indexed.get(path.name, 0))
            if is_damaged:
                logger.warning("%s is damaged after byte %d, and is left as it is.", path, end)
            elif not end:
                path.unlink()
            elif end < path.stat().st_size:
                os.truncate(path, end)
            self.index.reach(path.name, end)
        self.index.commit()
