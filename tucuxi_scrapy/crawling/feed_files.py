"""Feed files that hold only whole items and no formulas, and stop the crawl when they cannot be written."""

import csv
import io
from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import IO, Any, Self, cast

from itemadapter import ItemAdapter
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FileFeedStorage

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.tables.cells import LIST_SEPARATOR, safe_cell
from tucuxi_scrapy.tables.output import open_output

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
            self._file = open_output(path, mode)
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


class SafeCsvItemExporter(CsvItemExporter):
    """CSV with the cells that `tucuxi export` writes: none becomes a formula. `-o` adds no second header."""

    def __init__(self, file: BytesIO, **options: Any) -> None:
        options.setdefault("join_multivalued", LIST_SEPARATOR)
        super().__init__(file, **options)
        name = getattr(file, "name", None)
        path = Path(name) if isinstance(name, str | Path) else None
        self._is_appending = bool(path and path.is_file() and file.tell())
        self._header = self._header_of(path) if path and self._is_appending else []
        self.csv_writer = _SafeWriter(self.csv_writer)  # type: ignore[assignment]

    def start_exporting(self) -> None:
        if not self._is_appending and self.encoding == "utf-8":
            self.stream.write("\ufeff")

    def export_item(self, item: Any) -> None:
        if header := self._header:
            self._header, given = [], self.fields_to_export
            fields = {safe_cell(name): name for name in ItemAdapter(item).field_names()}
            if not given and fields.keys() <= set(header):
                self.fields_to_export = [fields.get(cell, cell) for cell in header]
                self.include_headers_line = False
            elif given and list(given.values() if isinstance(given, Mapping) else given) == header:
                self.include_headers_line = False
        super().export_item(item)

    def _header_of(self, path: Path) -> list[str]:
        with path.open(encoding=self.encoding, errors="replace", newline="") as file:
            lines = (line.removeprefix("\ufeff") for line in file)
            return next(csv.reader(lines, self.csv_writer.dialect), [])


class _SafeWriter:
    """Headers and values both pass through here, after any serializer of the item's own."""

    def __init__(self, writer: Any) -> None:
        self._writer = writer

    def writerow(self, values: Iterable[Any]) -> None:
        self._writer.writerow(map(safe_cell, values))
