"""Feed exporters, for `-o` and `-O`."""

import csv
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

from itemadapter import ItemAdapter
from scrapy.exporters import CsvItemExporter

from tucuxi_scrapy.tables.cells import LIST_SEPARATOR, safe_cell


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
