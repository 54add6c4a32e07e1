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
SCORE_COLUMNS: dict[str, Any] = {"score": float, "relevant": bool, "concepts": list[str], "matched_by": str}


class Job(Database):
    """One job, as it stood when it was opened."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, connect(folder, write=False))
        self.db.execute("BEGIN")
        self.threshold: float | None = self.fact("threshold")

    def require_content(self) -> None:
        if self.db.execute(
            "SELECT EXISTS (SELECT 1 FROM pages) > EXISTS (SELECT 1 FROM contents)"
        ).fetchone()[0]:
            raise InputError(f"{self.folder} kept no content; crawl again with -a content=true.")

    def has(self, table: str, column: str, url: str) -> bool:
        return self.db.execute(f"SELECT 1 FROM {table} WHERE {column} = ?", [url]).fetchone() is not None

    def pages(self) -> Iterator[Row]:
        """Best first, where pages have scores."""
        names = (
            [*PAGE_COLUMNS, "score", "concepts", "matched_by"]
            if self.threshold is not None
            else [*PAGE_COLUMNS]
        )
        for order in ("score IS NOT NULL ORDER BY score DESC", "score IS NULL ORDER BY id"):
            for values in self.db.execute(f"SELECT {', '.join(names)} FROM pages WHERE {order}"):
                page = dict(zip(names, values, strict=True))
                if page.get("score") is not None:
                    page |= {
                        "relevant": page["score"] >= self.threshold,
                        "concepts": json.loads(page["concepts"]),
                    }
                yield page


class Jobs:
    """Several jobs read as one. What two of them hold for the same URL counts once, from the first."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.jobs = [Job(folder) for folder in folders]
        for job in self.jobs[1:]:
            if any(job.fact(name) != self.jobs[0].fact(name) for name in ("thesaurus", "scoring")):
                raise InputError(
                    f"{self.jobs[0].folder} and {job.folder} were not scored alike; "
                    "read them one at a time, or use `tucuxi rescore`."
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

        return iter(
            heapq.merge(*map(new_in, range(len(self.jobs))), key=lambda page: -(page.get("score") or 0))
        )

    def html_pages(self) -> Iterator[tuple[str, str]]:
        """The URL and text of each HTML page whose content was kept."""
        for number, job in enumerate(self.jobs):
            job.require_content()
            for page, url in job.db.execute("SELECT id, url FROM pages ORDER BY id"):
                is_new = not any(other.has("pages", "url", url) for other in self.jobs[:number])
                if is_new and (content := job.content(page)) and content.is_html:
                    yield url, content.text

    def failures(self) -> Iterator[Row]:
        for url, reason in self.select("failures", ["url", "reason"]):
            if not any(job.has("pages", "url", url) for job in self.jobs):
                yield {"url": url, "reason": reason}

    def redirects(self) -> dict[str, str]:
        """Where each redirecting URL leads in the end."""
        moves: dict[str, str] = dict(self.select("redirects", ["source", "target"]))
        for source in moves:
            passed = {source}
            while (target := moves[source]) in moves and target not in passed:
                passed.add(target)
                moves[source] = moves[target]
        return moves

    def links(self) -> Iterator[tuple[str, list[str]]]:
        for source, targets in self.select("links", ["source", "targets"]):
            yield source, unpack_urls(targets)

    def edges(self) -> Iterator[Row]:
        return (
            {"source": source, "target": target} for source, targets in self.links() for target in targets
        )
