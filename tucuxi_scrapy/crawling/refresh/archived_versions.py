"""Finds a page's earlier version in a web archive, for a refresh of a job that kept no content."""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain

from scrapy.http import Headers, Response

from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.crawling.archive.import_index import ImportIndex
from tucuxi_scrapy.crawling.archive.reading import UnreadableRecordError
from tucuxi_scrapy.crawling.archive.sources import WarcSource
from tucuxi_scrapy.crawling.download.responses import (
    DamagedError,
    content_of,
    decompress,
    with_body,
    with_type_and_encoding,
)
from tucuxi_scrapy.job.database import Database, StoredPage
from tucuxi_scrapy.web.http.content import Content

MOST_BYTES = 2**24  # a larger page is not compared


class ArchivedVersions:
    """In the files that the job has written, or that it was made from."""

    def __init__(self, job: Database) -> None:
        self._files = [WarcSource(path.resolve(), 0, path.stat().st_size) for path in warc_files(job.folder)]
        self._job = job
        self._indexing: asyncio.Future[None] | None = None

    async def content_of(self, page: StoredPage) -> Content | None:
        self._indexing = self._indexing or asyncio.ensure_future(self._index_files())
        await asyncio.shield(self._indexing)
        before = datetime.fromisoformat(page.fetched_at) + timedelta(seconds=1)  # which is cut to seconds
        capture = self._index.latest_before(page.url, before)
        original = capture and self._index.original_of(capture)
        if not (capture and original) or original.truncated or original.length > MOST_BYTES:
            return None
        with suppress(UnreadableRecordError, DamagedError):
            archived = capture.read(MOST_BYTES)
            archived = archived.with_payload_of(original.read(MOST_BYTES)) if capture.refers_to else archived
            response = Response(page.url, headers=Headers(archived.headers), body=archived.body)
            if (body := decompress(response, MOST_BYTES)) is not None:
                response.headers.pop(b"Content-Encoding", None)
                return content_of(with_type_and_encoding(with_body(response, body, response.headers)))
        return None

    def close(self) -> None:
        if self._indexing:
            self._indexing.cancel()
            self._index.close()

    @cached_property
    def _index(self) -> ImportIndex:
        return ImportIndex(self._job)

    async def _index_files(self) -> None:
        for _ in chain(*map(self._index.files.add, self._files), self._index.files.finish()):
            await asyncio.sleep(0)
