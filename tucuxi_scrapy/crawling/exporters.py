"""Feed exporters, for `-o` and `-O`."""

from collections.abc import Iterable
from io import BytesIO
from typing import Any

from scrapy.exporters import CsvItemExporter

from tucuxi_scrapy.tables.cells import LIST_SEPARATOR, safe_cell


class SafeCsvItemExporter(CsvItemExporter):
    """CSV with the cells that `tucuxi export` writes: none becomes a formula."""

    def __init__(self, file: BytesIO, **options: Any) -> None:
        options.setdefault("join_multivalued", LIST_SEPARATOR)
        super().__init__(file, **options)
        self.csv_writer = _SafeWriter(self.csv_writer)  # type: ignore[assignment]
        # `-o` appends, and a byte-order mark belongs only at the start of a file.
        self._appending = file.seekable() and file.tell() > 0

    def start_exporting(self) -> None:
        if not self._appending and self.encoding == "utf-8":
            self.stream.write("\ufeff")


class _SafeWriter:
    """Headers and values both pass through here, after any serializer of the item's own."""

    def __init__(self, writer: Any) -> None:
        self._writer = writer

    def writerow(self, values: Iterable[Any]) -> None:
        self._writer.writerow(map(safe_cell, values))
