"""Cuts the text that a spreadsheet saved into rows. What the rows mean is for each reader to say."""

import csv
import io
from collections.abc import Iterator

SEPARATORS = "\t;,|"


def numbered_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's last line, and its trimmed cells. It may raise `csv.Error`."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
