"""Searches and sorts a job's pages in its own database, so that their number costs no memory."""

import json
import sqlite3

from tucuxi_scrapy.tables.browsing import Collated, ResultPage, Selection, TableOptions, result_page

ScoreRange = tuple[float | None, float | None]
"""From the first up to the second, which is left out unless it is 1, as in a histogram."""

# The stored JSON has escapes for what is not ASCII.
_HAS_ESCAPES = "concepts GLOB '*\\*'"
_UNESCAPED = "(SELECT group_concat(value, ', ') FROM json_each(concepts))"
_SEARCHED_CONCEPTS = f"iif({_HAS_ESCAPES}, searched_text({_UNESCAPED}), concepts)"
_SORT_KEYS: dict[str, str | Collated] = {
    "fetched_at": "id",
    "title": Collated("title"),
    "concepts": Collated(f"iif({_HAS_ESCAPES}, {_UNESCAPED}, nullif(concepts, '[]'))"),
}


def find_pages(
    db: sqlite3.Connection,
    columns: dict[str, type],
    options: TableOptions,
    scores: ScoreRange,
    site: str,
    total: int,
) -> ResultPage:
    """`total` is the number of the job's pages."""
    keys = {name: [_SORT_KEYS.get(name, name)] for name in columns}
    usual_order = "score DESC" if "score" in columns else "id"
    is_by_score = "score" in columns and options.sort[1:] not in keys.keys() - {"score"}
    selection = Selection(db, "pages")
    if site:  # as two ranges of the index of URLs; "0" follows "/"
        bounds = (f"{scheme}://{site}{end}" for scheme in ("http", "https") for end in "/0")
        selection.where("(url >= ? AND url < ? OR url >= ? AND url < ?)", *bounds)
    if options.search:
        selection.search(options.search, ["title", "url"], [_SEARCHED_CONCEPTS])
        # A search reads the table through; the + keeps SQLite from jumping about in it by the index.
        _limit_scores(selection, "+score", scores)
        count = None
    elif site or scores != (None, None):
        _limit_scores(selection, "score", scores)
        count = selection.count()
    else:
        if is_by_score and _count_scored(db) == total:
            selection.where("score IS NOT NULL")  # which lets the index be used
        count = total
    rows = selection.rows(list(columns), options, keys, usual_order)
    found = result_page(columns, rows, count, options.start)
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
