"""What became of one URL in a crawl, and how the crawl came to it."""

import time
from typing import Any

from tucuxi_scrapy.frontier.admission import MOVED_SEEDS
from tucuxi_scrapy.frontier.base import State, queue_of
from tucuxi_scrapy.job.database import unpack_urls
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.job.status_text import duration
from tucuxi_scrapy.web.prefixes import Prefix
from tucuxi_scrapy.web.scope import Scope
from tucuxi_scrapy.web.seeds import Seeds
from tucuxi_scrapy.web.traps import trap_in


class History:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs.jobs
        first = jobs.jobs[0]
        self._arguments = first.fact("arguments", {})
        self._is_shared = bool(first.fact("shared"))
        # Of workers, the one that ran last knows the most seeds.
        known = (job.fact("seeds", {}) for job in self._jobs if job.fact("shared") == first.fact("shared"))
        seeds = max(known, key=lambda seeds: len(seeds["urls"])) if self._is_shared else next(known)
        accept, reject = (
            [Prefix(*prefix) for prefix in seeds.get(name, [])] for name in ("accept", "reject")
        )
        self._seeds = Seeds(seeds.get("urls", []), accept, reject)
        whole_web = first.fact("profile") == "focused"
        self._scope = Scope(self._seeds, self._arguments.get("scope") or "", whole_web=whole_web)
        moved = [url for job in self._jobs for url in job.fact(MOVED_SEEDS, [])]
        for url in moved + [url for (url,) in self._rows("journals", "entry", "name", MOVED_SEEDS)]:
            self._scope.add_seed(url)

    def scope(self, url: str) -> str:
        if self._scope.allows(url):
            return f"in, {self._scope.why(url)}"
        return "in, as a seed" if url in self._seeds.urls else f"out, {self._scope.why(url)}"

    def fate(self, url: str, *, found: bool) -> str:
        for when, status in self._rows("pages", "fetched_at, status", "url", url):
            return f"fetched at {when}, with status {status}"
        for (target,) in self._rows("redirects", "target", "source", url):
            return f"redirected to {target}"
        queued = self._rows("frontier", "state, attempts", "key", url)
        state, attempts = queued[0] if queued else (None, 0)
        if state in (State.WAITING, State.LEASED):
            tries = f", after {attempts} failed tries" if attempts else ""
            return f"waiting {self._awaited(url, state)}{tries}"
        for (reason,) in self._rows("failures", "reason", "url", url):
            again = "; the next run looks at it again" if state == State.DEFERRED else ""
            return f"not fetched: {reason}{again}"
        if queued:
            return "fetched but not kept: it says noindex, is of a skipped type, or a pipeline dropped it"
        if self._is_shared and found and self._scope.allows(url) and not trap_in(url):
            return (
                "found, but in none of these jobs: it waits in Redis, went to another worker, or was skipped"
            )
        return (
            f"found but never queued: {self._obstacle(url)}" if found else "never found: no page links to it"
        )

    def path(self, url: str) -> list[str]:
        """From a seed to the URL; empty if it was never found."""
        steps = {url: None}
        while (parent := self._parent(url)) and parent not in steps:
            steps[url := parent] = None
        return [*reversed(steps)] if len(steps) > 1 or self._is_start(url) else []

    def _awaited(self, url: str, state: int) -> str:
        is_live = any(Status.of(job.folder).is_live for job in self._jobs)
        for ready_at, why in self._rows("hosts", "ready_at, why", "name", queue_of(url)):
            if (seconds := ready_at - time.time()) > 0 and (why or is_live):
                return f"for its host, which rests for {duration(seconds)} ({why or 'politeness'})"
        if not is_live:
            return "for the crawl to be resumed"
        return "for its reply" if state == State.LEASED else "for its turn"

    def _obstacle(self, url: str) -> str:
        if not self._scope.allows(url):
            return "it is out of scope"
        if not self._arguments.get("follow", True):
            return "the crawl follows no links"
        return trap_in(url) or "it is of a skipped type, beyond DEPTH_LIMIT, or passed over by the strategy"

    def _is_start(self, url: str) -> bool:
        return url in self._seeds.urls or bool(self._parents(url))

    def _parents(self, url: str) -> list[str | None]:
        rows = self._rows("frontier", "parent", "key", url) + self._rows("pages", "parent", "url", url)
        return [parent for (parent,) in rows]

    def _parent(self, url: str) -> str | None:
        if parents := self._parents(url):
            return parents[0]
        if url in self._seeds.urls:
            return None
        # Only what was never queued takes a scan.
        for (source,) in self._rows("redirects", "source", "target", url):
            return str(source)
        links = (row for job in self._jobs for row in job.db.execute("SELECT source, targets FROM links"))
        return next((source for source, targets in links if url in unpack_urls(targets)), None)

    def _rows(self, table: str, columns: str, key: str, value: str) -> list[Any]:
        query = f"SELECT {columns} FROM {table} WHERE {key} = ?"
        return [row for job in self._jobs if _has_table(job, table) for row in job.db.execute(query, [value])]


def _has_table(job: Job, table: str) -> bool:
    """A job whose frontier is shared has none of its tables."""
    return job.has("sqlite_schema", "name", table)
