"""Reads jobs, whether they have ended, are running or were killed."""

import heapq
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.database import Database, connect, unpack_urls

Row = dict[str, Any]

PAGE_COLUMNS: dict[str, Any] = {
    "url": str,
    "status": int,
    "title": str,
    "content_type": str,
    "language": str,
    "depth": int,
    "fetched_at": str,
}
SCORE_COLUMNS: dict[str, Any] = {"score": float, "relevant": bool, "concepts": list[str]}


class Job(Database):
    """One job, as it stood when it was opened."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, connect(folder, write=False))
        self.db.execute("BEGIN")
        self.threshold: float | None = self.fact("threshold")

    def has(self, table: str, column: str, url: str) -> bool:
        return self.db.execute(f"SELECT 1 FROM {table} WHERE {column} = ?", [url]).fetchone() is not None

    def pages(self) -> Iterator[Row]:
        """Best first, where pages have scores."""
        columns = ", ".join(PAGE_COLUMNS)
        if self.threshold is None:
            for values in self.db.execute(f"SELECT {columns} FROM pages ORDER BY id"):
                yield dict(zip(PAGE_COLUMNS, values, strict=True))
            return
        query = f"SELECT {columns}, score, concepts FROM pages WHERE score IS NOT NULL ORDER BY score DESC"
        for *values, score, concepts in self.db.execute(query):
            judgement = {
                "score": score,
                "relevant": score >= self.threshold,
                "concepts": json.loads(concepts),
            }
            yield dict(zip(PAGE_COLUMNS, values, strict=True)) | judgement


class Jobs:
    """Several jobs read as one. What two of them hold for the same URL counts once, from the first."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.jobs = [Job(folder) for folder in folders]
        for job in self.jobs[1:]:
            if job.fact("thesaurus") != self.jobs[0].fact("thesaurus"):
                raise InputError(
                    f"{self.jobs[0].folder} and {job.folder} were not scored against the same thesaurus; "
                    "read them one at a time."
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for job in self.jobs:
            job.db.close()

    @property
    def scored(self) -> bool:
        return self.jobs[0].threshold is not None

    def select(self, table: str, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """The rows of a table whose first column is a URL."""
        for number, job in enumerate(self.jobs):
            for row in job.db.execute(f"SELECT {', '.join(columns)} FROM {table}"):
                if not any(other.has(table, columns[0], row[0]) for other in self.jobs[:number]):
                    yield row

    def pages(self) -> Iterator[Row]:
        def new_in(number: int) -> Iterator[Row]:
            for page in self.jobs[number].pages():
                if not any(other.has("pages", "url", page["url"]) for other in self.jobs[:number]):
                    yield page

        return iter(heapq.merge(*map(new_in, range(len(self.jobs))), key=lambda page: -page.get("score", 0)))

    def failures(self) -> Iterator[Row]:
        for url, reason in self.select("failures", ["url", "reason"]):
            if not any(job.has("pages", "url", url) for job in self.jobs):
                yield {"url": url, "reason": reason}

    def links(self) -> Iterator[tuple[str, list[str]]]:
        for source, targets in self.select("links", ["source", "targets"]):
            yield source, unpack_urls(targets)

    def edges(self) -> Iterator[Row]:
        return (
            {"source": source, "target": target} for source, targets in self.links() for target in targets
        )
