"""The columns of `pages`: the usual ones, and the extra ones that a user's pipeline adds."""

import json
from collections.abc import Mapping
from typing import Any

Row = dict[str, Any]

PAGE_COLUMNS: dict[str, Any] = {
    "url": str,
    "status": int,
    "title": str,
    "content_type": str,
    "language": str,
    "depth": int,
    "fetched_at": str,
    "kind": str,
}
SCORE_COLUMNS: dict[str, Any] = {"score": float, "relevant": bool, "concepts": list[str], "matched_by": str}

EXTRA_FACT = "extra columns"  # maps each name to a key of TYPES
TYPES: dict[str, Any] = {
    "null": str,
    "boolean": bool,
    "integer": int,
    "number": float,
    "list": list[str],
    "text": str,
}
LARGEST_INTEGER = 2**63 - 1  # Parquet's


def storable_extra(extra: Mapping[str, object]) -> Row:
    """The columns as JSON holds them. One that has the name of a usual column is left out."""
    return {
        str(name).encode(errors="replace").decode(): _storable(value)
        for name, value in extra.items()
        if name not in PAGE_COLUMNS and name not in SCORE_COLUMNS
    }


def type_name(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return "boolean"
        case int() if abs(value) <= LARGEST_INTEGER:
            return "integer"
        case float():
            return "number"
        case list() if all(isinstance(member, str) for member in value):
            return "list"
    return "text"


def merge_types(known: Mapping[str, str], more: Mapping[str, str]) -> dict[str, str]:
    """Each column with the narrowest type that holds its values in both."""
    return {**known, **{name: _common_type(known.get(name, "null"), kind) for name, kind in more.items()}}


def convert(value: Any, kind: type) -> object:
    """An extra column's value, as the type of the whole column."""
    if value is None:
        return None
    if kind is str and not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return float(value) if kind is float else value


def _common_type(first: str, second: str) -> str:
    kinds = {first, second} - {"null"}
    if len(kinds) < 2:
        return kinds.pop() if kinds else "null"
    return "number" if kinds == {"integer", "number"} else "text"


def _storable(value: object) -> object:
    try:
        return json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None)  # NaN is null
    except (TypeError, ValueError):  # keys that are not text, or a value that contains itself
        return str(value)


def _plain(value: object) -> object:
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)
