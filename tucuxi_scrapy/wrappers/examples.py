"""What a wrapper is learned from."""

from typing import NamedTuple, Self

Value = str | list[str] | None
Record = dict[str, Value]


class PlacedText(str):
    """A marked text that stands several times on its page, with which of them is meant, counting from 1."""

    occurrence: int

    @classmethod
    def at(cls, text: str, occurrence: int) -> Self:
        placed = cls(text)
        placed.occurrence = occurrence
        return placed


class Example(NamedTuple):
    """A marked page. A field that a record leaves out is unmarked; None says that it has no such value."""

    url: str  # against which addresses are resolved
    html: str
    records: list[Record]  # none says that pages of its kind hold none
    place: str = ""  # for messages, such as "examples.jsonl, line 3"
    without: tuple[str, ...] = ()  # the headings of blocks that hold no records


def texts_of(value: Value) -> list[str]:
    return [value] if isinstance(value, str) else value or []
