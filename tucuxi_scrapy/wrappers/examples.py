"""What a wrapper is learned from."""

from typing import NamedTuple

Value = str | list[str] | None
Record = dict[str, Value]


class Example(NamedTuple):
    """A marked page. A field that a record leaves out is unmarked; None says that it has no such value."""

    url: str  # against which addresses are resolved
    html: str
    records: list[Record]
    place: str = ""  # for messages, such as "examples.jsonl, line 3"
