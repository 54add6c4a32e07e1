"""What every table is, whoever made it."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Table(NamedTuple):
    columns: dict[str, Any]  # each name with its type
    rows: Iterable[dict[str, Any]]
