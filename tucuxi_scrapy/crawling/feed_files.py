"""Feed files that hold only whole items, and stop the crawl when they cannot be written."""

import io
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self, cast

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FileFeedStorage

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.errors import TucuxiError

MOST_BUFFERED = 2**20  # bytes, for a writer that never flushes


class FeedStorage(FileFeedStorage):
    crawler: Crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: dict[str, Any] | None = None) -> Self:
        storage = cls(uri, feed_options=feed_options)
        storage.crawler = crawler
        return storage

    def open(self, spider: Spider) -> IO[bytes]:
        return cast(IO[bytes], FeedFile(Path(self.path), self.write_mode, Crawl.of(self.crawler)))


class FeedFile(io.BufferedIOBase):
    """What is written between two flushes reaches the file whole or not at all."""

    def __init__(self, path: Path, mode: str, crawl: Crawl) -> None:
        self.name, self._crawl = path, crawl
        self._pending = bytearray()
        self._file: io.FileIO | None = None
        self._size = 0
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = io.FileIO(path, mode)
            self._size = path.stat().st_size
        except OSError as error:
            self._fail(error)

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size + len(self._pending)

    def write(self, data: Any) -> int:
        if len(self._pending) > MOST_BUFFERED:
            self.flush()
        self._pending += data
        return len(data)

    def flush(self) -> None:
        data, self._pending = memoryview(self._pending), bytearray()
        if not self._file:
            return
        try:
            written = 0
            while written < len(data):
                written += self._file.write(data[written:])
            self._size += written
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(self._size)
            self._fail(error)

    def close(self) -> None:
        super().close()
        if self._file:
            self._file.close()

    def _fail(self, error: OSError) -> None:
        """The visits that have ended are all in the feed, and no later one is committed."""
        if self._file:
            self._file.close()
        self._file = None
        self._crawl.commit()
        advice = "make room or name another file, and the same job carries on"
        self._crawl.stop_for(TucuxiError(f"Cannot write the feed {self.name} ({error.strerror}); {advice}."))
