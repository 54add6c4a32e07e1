"""The table `records`: typed, then joined, then merged by key, as far as the export asks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.operations.export.record_types import FIELD_TYPES, Price, UnreadText, convert_field
from tucuxi_scrapy.operations.export.selection import PageSelection
from tucuxi_scrapy.tables.cells import Table, as_text
from tucuxi_scrapy.web.urls.normalising import normalise
from tucuxi_scrapy.wrappers.records import record_columns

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


def record_table(selection: PageSelection) -> Table:
    jobs, options = selection.jobs, selection.options
    rows: Iterable[Row] = (row for row in jobs.records() if selection.keeps(row["_url"]))
    if not options.reshapes_records:
        return Table(record_columns(jobs), rows)
    types, fields = dict(options.types), _fields_of(jobs)
    for field, kind in options.types:
        if kind not in FIELD_TYPES:
            raise InputError(f"There is no type {kind!r}; use one of {', '.join(FIELD_TYPES)}.")
        if kind != types[field]:
            raise InputError(f"{field} is given two types; leave one out.")
    rows = _typed(jobs, rows, {field: types[field] for field in fields if field in types})
    for link, folder in options.joins:
        _require_single(link, fields, "--join")
        with Jobs([folder]) as details:
            added = _fields_of(details)
            names = {f: _unused(f, link, fields.keys() | added.keys()) if f in fields else f for f in added}
            kinds = {field: types[name] for field, name in names.items() if name in types}
            records = _typed(details, details.records(), kinds)
            rows = list(joined(rows, link, records, names, jobs.redirects() | details.redirects()))
        fields |= {names[field]: kind for field, kind in added.items()}
    for field in types:
        _require_single(field, fields, "--type")
    for field in options.key:
        _require_single(field, fields, "--key")
    columns: dict[str, Any] = {"_url": str}
    if options.key:
        rows = merged_by_key(rows, options.key, list(fields))
        columns["_urls"] = list[str]
    currencies = {f: _unused("currency", f, fields) for f, kind in types.items() if kind == "price"}
    for field, column in fields.items():
        columns[field] = FIELD_TYPES[types[field]] if field in types else column
        columns |= {currencies[field]: str} if field in currencies else {}
    return Table(columns | {"_doubts": list[str]}, (_plain(row, currencies) for row in rows))


def _fields_of(jobs: Jobs) -> dict[str, Any]:
    return {name: kind for name, kind in record_columns(jobs).items() if not name.startswith("_")}


def _typed(jobs: Jobs, rows: Iterable[Row], types: Mapping[str, str]) -> list[Row]:
    rows, fields = list(rows), _fields_of(jobs)
    languages = {page["url"]: page["language"] for page in jobs.pages()} if types else {}
    for field, kind in types.items():
        _require_single(field, fields, "--type")
        convert_field(rows, field, kind, lambda url: languages.get(url) or "")
    return rows


def _require_single(field: str, fields: Mapping[str, Any], option: str) -> None:
    if field not in fields:
        raise InputError(f"The records have no field {field!r}; give {option} one of {', '.join(fields)}.")
    if fields[field] is not str:
        raise InputError(f"{field} holds several values; give {option} a field that holds one.")


def _unused(name: str, prefix: str, taken: Collection[str]) -> str:
    name = f"{prefix}_{name}"
    return _unused(name, prefix, taken) if name in taken else name


def _plain(row: Row, currencies: Mapping[str, str]) -> Row:
    plain = row | {"_doubts": list(row["_doubts"])}
    for field, value in row.items():
        if isinstance(value, Price):
            plain[field], plain[currencies[field]] = value
        elif isinstance(value, UnreadText):
            plain[field] = None
            plain["_doubts"].append(f'{field}: "{value.text}" {value.reason}')
    return plain
