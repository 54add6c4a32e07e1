"""What became of one URL in a crawl, and how the crawl came to it."""

import time
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple, TypeVar

from tucuxi_scrapy.crawling.refresh.imported_scope import add_imported_folders
from tucuxi_scrapy.crawling.startup.stored_setup import IMPORTED_FACT
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.admission import MOVED_SEEDS
from tucuxi_scrapy.frontier.base import State, queue_of
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.snapshot import FrontierEntry
from tucuxi_scrapy.job.status import LEFT_OUT, Status
from tucuxi_scrapy.job.status_text import duration
from tucuxi_scrapy.web.auth.credentials import without_logins
from tucuxi_scrapy.web.http.headers import Directives
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.seeds.scope import Scope
from tucuxi_scrapy.web.urls.moves import Reach
from tucuxi_scrapy.web.urls.patterns import UrlPatterns
from tucuxi_scrapy.web.urls.prefixes import Prefix, typed_url
from tucuxi_scrapy.web.urls.traps import trap_in

Found = TypeVar("Found")


class UrlReport(NamedTuple):
    url: str
    scope: str  # in or out, and why
    fate: str
    path: list[str]  # from a seed to the URL; empty if it was never found


def why(jobs: Jobs, address: str) -> UrlReport:
    if not (url := typed_url(address.strip())):
        raise InputError(
            f"{without_logins(address)[:200]!r} is not an http or https URL; give one after the job."
        )
    history = History(jobs)
    path = history.path(url)
    return UrlReport(url, history.scope(url), history.fate(url, path), path)


class History:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs.jobs
        first = jobs.jobs[0]
        self._arguments = first.fact("arguments", {})
        self._is_shared = bool(first.fact("shared"))
        self._seeds = _seeds_of(jobs)
        self._patterns = UrlPatterns(self._arguments.get("include"), self._arguments.get("exclude"))
        whole_archive = bool(self._arguments.get("warc") and not self._arguments.get("seeds"))
        whole_web = first.fact("profile") == "focused" or whole_archive
        self._scope = Scope(self._seeds, self._arguments.get("scope") or "", whole_web=whole_web)
        for job in self._jobs:
            if not self._arguments.get("warc"):
                add_imported_folders(self._scope, job)
            for lines in chain(job.seed_batches("moved"), map(str.splitlines, job.frontier.log(MOVED_SEEDS))):
                self._scope.widen(map(Reach.parse, lines))

    def scope(self, url: str) -> str:
        if not (reason := self._why_out(url)):
            return f"in, {self._scope.why(url)}"
        if url in self._seeds:
            return "in, as a seed"
        return "in, as a page of the WARC files" if self._is_imported(url) else f"out, {reason}"

    def fate(self, url: str, path: list[str]) -> str:
        said = self._directives(url)
        unfollowed = ", so its links were not followed" if said.nofollow else ""
        if page := self._page(url):
            tags = f"; it says nofollow{unfollowed}" if said.nofollow else ""
            return f"fetched at {page.fetched_at}, with status {page.status}{tags}"
        if target := self._first(lambda job: job.redirect_target(url)):
            return f"redirected to {target}"
        entry = self._entry(url)
        if entry and entry.state in (State.WAITING, State.LEASED):
            tries = f", after {entry.attempts} failed tries" if entry.attempts else ""
            return f"waiting {self._waiting_for(url, entry.state)}{tries}"
        if reason := self._first(lambda job: job.failure(url)):
            again = "; the next run looks at it again" if entry and entry.state == State.DEFERRED else ""
            if reason.startswith(LEFT_OUT):
                again = "; a run that allows it will fetch it"
            return f"not fetched: {reason}{again}"
        if any(said):
            return f"fetched but not kept: it says {said}{unfollowed}"
        if entry:
            return "fetched but not kept: it says noindex, is a sitemap or feed, or a pipeline dropped it"
        if url in self._seeds and not self._is_shared:
            return "waiting for its turn among the seeds"
        return self._why_not_queued(url, path) if path else "never found: no fetched page links to it"

    def path(self, url: str) -> list[str]:
        """From a seed to the URL; empty if it was never found."""
        steps = {url: None}
        while (parent := self._parent(url)) and parent not in steps:
            steps[url := parent] = None
        is_found = len(steps) > 1 or url in self._seeds or self._entry(url) or self._page(url)
        return [*reversed(steps)] if is_found else []

    def _is_imported(self, url: str) -> bool:
        """A refresh visits such a page wherever it lies, unless the patterns leave it out."""
        page = self._first(lambda job: job.page(url) if job.fact(IMPORTED_FACT) else None)
        return bool(page and not page.depth and not self._patterns.refusal(url))

    def _why_out(self, url: str) -> str | None:
        """By the arguments of the latest run."""
        return self._patterns.refusal(url) if self._scope.allows(url) else self._scope.why(url)

    def _waiting_for(self, url: str, state: int) -> str:
        is_live = any(Status.of(job.folder).is_live for job in self._jobs)
        for ready_at, reason in filter(None, (job.frontier.next_visit(queue_of(url)) for job in self._jobs)):
            if (seconds := ready_at - time.time()) > 0 and (reason or is_live):
                return f"for its host, which may be visited in {duration(seconds)} ({reason or 'politeness'})"
        if not is_live:
            return "for the crawl to be resumed"
        return "for its reply" if state == State.LEASED else "for its turn"

    def _why_not_queued(self, url: str, path: list[str]) -> str:
        if self._why_out(url):
            cause = "it is out of scope"
        elif path[1:] and self._directives(path[-2]).nofollow:
            cause = f"{path[-2]} links to it, but says nofollow"
        elif self._is_shared and not trap_in(url):
            return (
                "found, but in none of these jobs: it waits in Redis, went to another worker, or was skipped"
            )
        elif self._arguments.get("warc"):
            cause = "the WARC files hold no page for it"
        elif not self._arguments.get("follow", True):
            cause = "the crawl follows no links"
        else:
            cause = trap_in(url) or "it is of a skipped type, or was passed over by the strategy"
        return f"found but never queued: {cause}"

    def _parent(self, url: str) -> str | None:
        if known := self._entry(url) or self._page(url):
            return known.parent
        if url in self._seeds:
            return None
        # Only a URL that was never queued needs these scans.
        return (
            self._first(lambda job: job.redirect_source(url))
            or self._first(lambda job: job.linking_page(url))
            or self._first(lambda job: job.nofollow_page_linking_to(url))
        )

    def _directives(self, url: str) -> Directives:
        return max(job.directives(url) for job in self._jobs)

    def _page(self, url: str) -> StoredPage | None:
        return self._first(lambda job: job.page(url))

    def _entry(self, url: str) -> FrontierEntry | None:
        return self._first(lambda job: job.frontier.entry(url))

    def _first(self, look_up: Callable[[Job], Found | None]) -> Found | None:
        return next(filter(None, map(look_up, self._jobs)), None)


def _seeds_of(jobs: Jobs) -> Seeds:
    """The first job's. Of the workers of one crawl, the one that ran last knows the most."""
    job, seeds = jobs.jobs[0], Seeds()
    if shared := job.fact("shared"):
        workers = (job for job in jobs.jobs if job.fact("shared") == shared)
        job = max(workers, key=lambda job: sum(map(len, job.seed_batches())))
    rules = job.fact("seeds", {})
    seeds.accept, seeds.reject = (
        [Prefix(*rule) for rule in rules.get(name, [])] for name in ("accept", "reject")
    )
    for batch in job.seed_batches():
        seeds.add(batch, trusted=False)
    return seeds
