"""The tables that `export` writes."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tucuxi_scrapy.job.reader import PAGE_COLUMNS, SCORE_COLUMNS, Jobs, Row


class Table(NamedTuple):
    columns: dict[str, Any]
    rows: Iterable[Row]


def pages(jobs: Jobs) -> Table:
    return Table(PAGE_COLUMNS | (SCORE_COLUMNS if jobs.scored else {}), jobs.pages())


def failures(jobs: Jobs) -> Table:
    return Table({"url": str, "reason": str}, jobs.failures())


def edges(jobs: Jobs) -> Table:
    return Table({"source": str, "target": str}, jobs.edges())


TABLES: dict[str, Callable[[Jobs], Table]] = {table.__name__: table for table in (pages, failures, edges)}
