"""The table `data`: what a job's pages declare, as it stands or flattened by type."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.cells import Table, as_text
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.web.html.declared import Thing, declared_things, flattened, things_within

MAX_SECONDS = 30  # for a page
MAX_COLUMNS = 1000
_NAMED_TYPES = 20  # in a message

logger = logging.getLogger(__name__)


def declared_table(jobs: Jobs, of_type: str | None, keeps: Callable[[str], bool] = bool) -> Table:
    """With a type, only its things, and a column for each property."""
    rows = _rows(page for page in jobs.html_pages() if keeps(page[0]))
    if of_type:
        return flat_table(rows, of_type)
    return Table({"url": str, "format": str, "type": str, "data": dict}, rows)


def _rows(pages: Iterator[tuple[str, str]]) -> Iterator[Row]:
    with Pool[tuple[str, str], list[Thing]](_reader, timeout=MAX_SECONDS) as pool:
        for (url, _), future in pool.stream(pages):
            if error := future.exception():
                logger.warning("Left out what %s declares: %s.", url, error)
            else:
                yield from ({"url": url} | thing._asdict() for thing in future.result())


def _reader() -> Callable[[tuple[str, str]], list[Thing]]:
    return lambda page: declared_things(*page)


def with_nested(rows: Iterable[Row]) -> Iterator[Row]:
    """Each row, and one for each thing with a type inside it."""
    for row in rows:
        things = things_within(Thing(row["format"], row["type"], row["data"]))
        yield from (row | thing._asdict() for thing in things)


def flat_table(rows: Iterable[Row], of_type: str) -> Table:
    names = {name: name for name in ("_url", "_format")}  # as first spelled, since SQL ignores letter case
    types: set[str] = set()
    found: list[dict[str, list[str]]] = []
    for row in with_nested(rows):
        types.update(own := (row["type"] or "").split())
        if of_type.strip().lower() not in map(str.lower, own):
            continue
        found.append(cells := {"_url": [row["url"]], "_format": [row["format"]]})
        for path, values in flattened(row["data"]).items():
            if path and not path.endswith(("@type", "@context")):
                path = f"data.{path}" if path.lower() in ("_url", "_format") else path
                cells.setdefault(names.setdefault(path.lower(), path), []).extend(map(as_text, values))
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{of_type} has over {MAX_COLUMNS:,} properties; read `data` without a type.")
    if types and not found:
        choices = ", ".join(sorted(types)[:_NAMED_TYPES])
        raise InputError(f"No page declares the type {of_type!r}; use one of {choices}.")
    many = {name for cells in found for name, values in cells.items() if len(values) > 1}
    columns: dict[str, Any] = {name: list[str] if name in many else str for name in names.values()}
    return Table(
        columns,
        ({name: each if name in many else each[0] for name, each in cells.items()} for cells in found),
    )
