"""Makes one row of several: those that share a key, and a list's row with its detail page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.tables.cells import as_text
from tucuxi_scrapy.web.urls import normalise

MAX_QUOTED_VALUES = 5  # of a conflict


def merged_by_key(rows: Iterable[Row], key: Sequence[str], fields: Sequence[str]) -> Iterator[Row]:
    """In the order in which they were first met. A row that lacks a part of the key stays alone."""
    groups: dict[object, list[Row]] = defaultdict(list)
    for number, row in enumerate(rows):
        values = tuple(_comparable(row.get(field)) for field in key)
        groups[number if None in values else values].append(row)
    return (_merged(group, fields) for group in groups.values())


def joined(
    rows: Iterable[Row], link: str, details: Iterable[Row], names: Mapping[str, str], moves: Mapping[str, str]
) -> Iterator[Row]:
    """Each row with each record of the page that it links to. `names` renames the details' fields."""
    by_url: dict[str, list[Row]] = defaultdict(list)
    for detail in details:
        by_url[detail["_url"]].append(detail)
    for row in rows:
        url = normalise(str(row[link]), row["_url"]) if row.get(link) else None
        found = url and (by_url.get(url) or by_url.get(moves.get(url, "")))
        if not found:
            reason = "the joined job has no record of this page" if row.get(link) else "no page to join"
            yield row | {"_doubts": [*row["_doubts"], f"{link}: {reason}"]}
        for detail in found or []:
            doubts = [
                name + doubt.removeprefix(field)
                for field, name in names.items()
                for doubt in detail["_doubts"]
                if doubt.startswith(f"{field}: ")
            ]
            values = {name: detail.get(field) for field, name in names.items()}
            yield row | values | {"_doubts": row["_doubts"] + doubts}


def _merged(rows: list[Row], fields: Sequence[str]) -> Row:
    merged: Row = {"_url": rows[0]["_url"], "_urls": list(dict.fromkeys(row["_url"] for row in rows))}
    doubts = dict.fromkeys(doubt for row in rows for doubt in row["_doubts"])
    conflicts = []
    for field in fields:
        sources: dict[object, Row] = {}
        for row in rows:
            sources.setdefault(_comparable(row.get(field)), row)
        sources.pop(None, None)
        differing = list(sources.values())
        merged[field] = differing[0][field] if len(differing) == 1 else None
        if len(differing) > 1:
            quoted = (f'"{_shown(row[field])}" on {row["_url"]}' for row in differing[:MAX_QUOTED_VALUES])
            conflicts.append(f"{field}: the records disagree: {', '.join(quoted)}")
        elif differing and not all(row.get(field) for row in rows):  # a blank was filled
            doubts = {doubt: None for doubt in doubts if not doubt.startswith(f"{field}: ")}
    return merged | {"_doubts": [*doubts, *conflicts]}


def _comparable(value: object) -> object:
    return (frozenset(value) or None) if isinstance(value, list) else value


def _shown(value: object) -> str:
    return as_text(value) if isinstance(value, list) else str(value)
