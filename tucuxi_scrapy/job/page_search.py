"""Searches and sorts a job's pages in its own database, so that their number costs no memory."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from tucuxi_scrapy.tables.browsing import Collated, ResultPage, Selection, TableOptions, result_page

ScoreRange = tuple[float | None, float | None]
"""From the first up to the second, which is left out unless it is 1, as in a histogram."""


class PageFilter(NamedTuple):
    scores: ScoreRange = (None, None)
    site: str = ""
    kind: str = ""
    ids: Sequence[int] = ()


ALL_PAGES = PageFilter()

# The stored JSON has escapes for what is not ASCII, and brackets that no search must find.
_HAS_ESCAPES = "concepts GLOB '*\\*'"
_UNESCAPED = "(SELECT group_concat(value, ', ') FROM json_each(concepts))"
_SEARCHED_CONCEPTS = f"iif({_HAS_ESCAPES}, searched_text({_UNESCAPED}), trim(concepts, '[]'))"
_SORT_KEYS: dict[str, str | Collated] = {
    "fetched_at": "id",
    "title": Collated("title"),
    "concepts": Collated(f"iif({_HAS_ESCAPES}, {_UNESCAPED}, nullif(concepts, '[]'))"),
}


def find_pages(
    db: sqlite3.Connection,
    columns: dict[str, type],
    options: TableOptions,
    wanted: PageFilter,
    total: int,
) -> ResultPage:
    """`total` is the number of the job's pages. Each row also has its `id`."""
    scores, site, kind, ids = wanted
    keys = {name: [_SORT_KEYS.get(name, name)] for name in columns}
    usual_order = "score DESC" if "score" in columns else "id"
    is_by_score = "score" in columns and options.sort[1:] not in keys.keys() - {"score"}
    selection = Selection(db, "pages")
    if site:  # as two ranges of the index of URLs; "0" follows "/"
        bounds = (f"{scheme}://{site}{end}" for scheme in ("http", "https") for end in "/0")
        selection.where("(url >= ? AND url < ? OR url >= ? AND url < ?)", *bounds)
    if kind:
        selection.where("kind = ?", kind)
    if ids:
        selection.where("id IN (SELECT value FROM json_each(?))", json.dumps(ids))
    if options.search:
        selection.search(options.search, ["title", "url"], [_SEARCHED_CONCEPTS])
        # A search reads the table through; the + keeps SQLite from jumping about in it by the index.
        _limit_scores(selection, "+score", scores)
        count = None
    elif wanted != ALL_PAGES:
        _limit_scores(selection, "score", scores)
        count = selection.count()
    else:
        if is_by_score and _count_scored(db) == total:
            selection.where("score IS NOT NULL")  # which lets the index be used
        count = total
    rows = selection.rows([*columns, "id"], options, keys, usual_order)
    found = result_page(columns | {"id": int}, rows, count, options.start)._replace(columns=columns)
    for row in found.rows:
        row["concepts"] = json.loads(row.get("concepts") or "[]")
    return found


def _limit_scores(selection: Selection, score: str, scores: ScoreRange) -> None:
    low, high = scores
    if low is not None:
        selection.where(f"{score} >= ?", low)
    if high is not None:
        selection.where(f"{score} {'<=' if high == 1 else '<'} ?", high)


def _count_scored(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM pages WHERE score IS NOT NULL").fetchone()[0])
