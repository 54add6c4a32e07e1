"""The records in a file of marks, from JSON and back."""

from collections.abc import Iterator
from typing import Any

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.examples import PlacedText, Record, Value

MAX_NESTING = 4  # of lists within lists


def checked_records(records: list[Any], place: str) -> list[Record]:
    """A record that holds a list of records gives a row for each, with its own values repeated."""
    return [row for record in records for row in _rows(record, {}, place, MAX_NESTING)]


def checked_value(value: Any, name: str, place: str) -> Value:
    members = [_text(member, name, place) for member in (value if isinstance(value, list) else [value or ""])]
    if not (texts := list(filter(None, members))):
        return None
    return texts if isinstance(value, list) else texts[0]


def as_json(value: Value) -> Any:
    if isinstance(value, list):
        return list(map(as_json, value))
    return {"text": str(value), "occurrence": value.occurrence} if isinstance(value, PlacedText) else value


def _rows(record: Any, outer: Record, place: str, room: int) -> Iterator[Record]:
    if not isinstance(record, dict):
        raise InputError(f'{place}: a record is not an object; write it as {{"field": "value"}}.')
    row, inner = dict(outer), [value for value in record.values() if _holds_records(value)]
    for name, value in record.items():
        if not name.strip() or name.startswith("_"):
            raise InputError(f"{place}: a field cannot be called {name!r}; give it a name with no leading _.")
        if name.strip() in outer:
            raise InputError(f"{place}: a record and one within it both have {name}; rename one of them.")
        if not _holds_records(value):
            row[name.strip()] = checked_value(value, name, place)
    if len(inner) > 1 or (inner and not room):
        raise InputError(
            f"{place}: a record can hold one list of records, {MAX_NESTING} deep; leave out the rest."
        )
    if not inner:
        yield row
    for each in inner[0] if inner else ():
        yield from _rows(each, row, place, room - 1)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(each, dict) and "occurrence" not in each for each in value
    )


def _text(member: Any, name: str, place: str) -> str:
    match member:
        case str():
            return member.strip()
        case {"text": str(text), "occurrence": number} if str(number).isdecimal() and 0 < float(number) < 1e9:
            return PlacedText.at(text.strip(), int(number))
    raise InputError(
        f"{place}: {name} is not text; give it as the page shows it, a list of such, null, "
        'or {"text": "3", "occurrence": 2}.'
    )
