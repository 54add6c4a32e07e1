"""Reads jobs, whether they have ended, are running or were killed."""

import heapq
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, Self

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import EXTRA_FACT, PAGE_COLUMNS, SCORE_COLUMNS, TYPES, Row, merge_types
from tucuxi_scrapy.job.connections import connect_to_read
from tucuxi_scrapy.job.database import IS_RELEVANT, Database, StoredPage, unpack_urls


class Job(Database):
    """One job, as it stood when it was opened."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, connect_to_read(folder))
        self.db.execute("BEGIN")
        self.last_page_id()  # the first read fixes what the transaction sees

    def require_content(self) -> None:
        if self.db.execute(
            "SELECT EXISTS (SELECT 1 FROM pages) > EXISTS (SELECT 1 FROM contents)"
        ).fetchone()[0]:
            raise InputError(f"{self.folder} kept no content; crawl again with -a content=true.")

    def has(self, table: str, column: str, url: str) -> bool:
        return self.db.execute(f"SELECT 1 FROM {table} WHERE {column} = ?", [url]).fetchone() is not None

    def pages(self) -> Iterator[Row]:
        """Best first, where pages have scores. Each row has the extra columns that its page was given."""
        threshold = self.threshold
        names = [*PAGE_COLUMNS, *(() if threshold is None else SCORE_COLUMNS)]
        selected = ", ".join(IS_RELEVANT if name == "relevant" else name for name in names)
        for order in ("score IS NOT NULL ORDER BY score DESC", "score IS NULL ORDER BY id"):
            query = f"SELECT extra, {selected} FROM pages WHERE {order}"
            for extra, *values in self.db.execute(query, {"threshold": threshold}):
                page = dict(zip(names, values, strict=True))
                if page.get("relevant") is not None:
                    page["relevant"] = bool(page["relevant"])
                if page.get("concepts") is not None:
                    page["concepts"] = json.loads(page["concepts"])
                yield page | json.loads(extra) if extra else page

    def latest_relevant_page(self, among: int) -> StoredPage | None:
        """Looks only among so many of the latest pages."""
        condition = f"id > :after AND {IS_RELEVANT} ORDER BY id DESC LIMIT 1"
        return next(self._pages(condition, after=self.last_page_id() - among), None)

    def sample_scores(self, step: int) -> list[tuple[int, float, bool, list[str]]]:
        """The id, score, relevance and concepts of one page in `step`, in the order of fetching."""
        query = f"""SELECT id, score, {IS_RELEVANT}, ifnull(concepts, '[]') FROM pages
            WHERE id IN (SELECT value FROM json_each(:ids)) AND score IS NOT NULL ORDER BY id"""
        ids = json.dumps([*range(1, self.last_page_id() + 1, step)])
        rows = self.db.execute(query, {"ids": ids, "threshold": self.threshold})
        return [
            (page, score, bool(relevant), json.loads(concepts)) for page, score, relevant, concepts in rows
        ]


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
            job.close()

    @property
    def scored(self) -> bool:
        return self.threshold is not None

    @property
    def threshold(self) -> float | None:
        """That of the first job with scores."""
        return next((job.threshold for job in self.jobs if job.threshold is not None), None)

    def extra_columns(self) -> dict[str, Any]:
        """The names and types of the columns that the user's pipelines added to pages."""
        merged = reduce(merge_types, (job.fact(EXTRA_FACT, {}) for job in self.jobs))
        return {name: TYPES[kind] for name, kind in merged.items()}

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
