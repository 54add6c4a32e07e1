"""Finds the passages of jobs that answer queries."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from scrapy.http import Response
from scrapy.settings import Settings

from tucuxi_scrapy.crawling.download.responses import content_of
from tucuxi_scrapy.crawling.standalone.fetching import fetch
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.passages.query import SOURCE_WEIGHT, KnownSource, Query
from tucuxi_scrapy.passages.search import Passage, Searcher, check_top, with_documents
from tucuxi_scrapy.passages.sources import read_source
from tucuxi_scrapy.tables.cells import Table
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.utils.terminal import tracked
from tucuxi_scrapy.web.formats.reading import File

COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("query", "url", "text", "heading", "document", "document_title"), str),
    "score": float,
    "urls": list[str],
    "link": str,
    "headings": list[str],
}


def find_passages(
    folders: Iterable[Path],
    queries: Mapping[str, Query],
    settings: Settings,
    *,
    top: int = 10,
    sources: Sequence[str] = (),
    source_weight: float = SOURCE_WEIGHT,
    words_only: bool = False,
) -> dict[str, list[Passage]]:
    """The best passages under each query's name. `sources` are the URLs or files of known sources."""
    check_top(top)
    if not 0 <= source_weight < math.inf:
        raise InputError(
            f"The sources cannot weigh {source_weight}; give 0 or more, such as {SOURCE_WEIGHT}."
        )
    with Jobs(folders, scored_alike="none").release_logs() as jobs:
        known = [_known_source(name, response) for name, response in fetch(sources, settings).items()]
        with Searcher(jobs, known, source_weight, words_only=words_only) as searcher:
            found = [searcher.search(query, top) for query in tracked(queries.values(), "Searching")]
        return dict(zip(queries, with_documents(jobs, found), strict=True))


def passages_table(answers: Mapping[str, list[Passage]]) -> Table:
    return Table(
        COLUMNS, ({"query": query, **hit._asdict()} for query, hits in answers.items() for hit in hits)
    )


def update_indexes(jobs: Jobs) -> None:
    """Does ahead of time the slow part of a first search: texts, the passage index and documents."""
    from tucuxi_scrapy.documents.store import entry_of

    with Searcher(jobs):
        entry_of(jobs, [])


def _known_source(name: str, response: Response) -> KnownSource:
    if response.url.startswith("file:") and name.lower().endswith((".txt", ".md")):
        return KnownSource(read_text(Path(name)), None, {})
    content = content_of(response)
    return read_source(File(response.url, content, content.media_type))
