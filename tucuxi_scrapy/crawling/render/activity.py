"""Follows a page's requests and its text, to tell when it is done and what a failed request did to it.

No wording tells an error message in every language. But a message follows its failure. So a failed request
for data is kept from the page until all else is quiet, and what then changes is the page's reaction to it.
"""

import asyncio
import re
from collections import Counter
from contextlib import suppress

from tucuxi_scrapy.crawling.render.resources import Failure, Resource, ResourceRequest

MAX_POLLS = 20  # of one address; later ones get no answer
_REPEATS = 2  # of a request or of its answer, after which it is a poll
_FRUITLESS = 10  # answers from one path that changed no text, after which it is polled whatever its query
_HOLDS = 3  # times that failures are kept back, as a page may have many in a row
_HOLD_SECONDS = 2.0  # at most, since a synchronous request stops the page
_REACTION_LOOKS = 5
_REACTION_SECONDS = 0.25

_without_nonces = re.compile(rb"\d{13}|0\.\d{6,}").sub  # Date.now() and Math.random()


class PageActivity:
    def __init__(self) -> None:
        self.requests = 0  # that were no polls
        self.pending: list[ResourceRequest] = []  # of those
        self.failures: dict[str, tuple[ResourceRequest, Failure]] = {}  # by URL, unless a later try succeeded
        self.has_shown_data = False  # its text changed upon a successful request
        self.reaction: int | None = None  # the characters gained upon a failure, if no data has come since
        self._characters = 0
        self._has_new_data = False
        self._looks_since_failure = _REACTION_LOOKS
        self._held, self._holds, self._release = 0, 0, asyncio.Event()
        self._repeats = Counter[object]()
        self._fruitless = Counter[str]()
        self._polls = Counter[str]()
        self._polled_paths: set[str] = set()

    @property
    def is_waiting(self) -> bool:
        return bool(self.pending or self._held)

    def begin(self, wanted: ResourceRequest) -> bool:
        """False for a poll that has been answered often enough."""
        path = _path_of(wanted)
        if wanted.is_data and (
            self._repeats[_identity(wanted)] >= _REPEATS
            or self._fruitless[path] >= _FRUITLESS
            or path in self._polled_paths
        ):
            self._polls[path] += 1
            return self._polls[path] <= MAX_POLLS
        self.requests += 1
        self.pending.append(wanted)
        return True

    async def end(self, wanted: ResourceRequest, resource: Resource) -> None:
        """Returns when the page may be given the resource."""
        is_fresh_data = wanted.is_data and not resource.failure and wanted in self.pending
        if is_fresh_data and self._looks_since_failure < _REACTION_LOOKS:
            await asyncio.sleep(_REACTION_SECONDS)  # it may be the receipt for an error report
        with suppress(ValueError):
            self.pending.remove(wanted)
        if resource.failure and wanted.kind != "document":
            self.failures[wanted.url] = wanted, resource.failure
        else:
            self.failures.pop(wanted.url, None)
        if not wanted.is_data or 300 <= resource.status < 400:
            return
        self._count(wanted, resource)
        if resource.failure:
            await self._hold_back()
        if resource.failure or is_fresh_data:
            self._has_new_data = is_fresh_data
            self._looks_since_failure = _REACTION_LOOKS if is_fresh_data else 0

    def look(self, characters: int) -> None:
        """Takes the length of the page's text, about ten times a second."""
        gain, self._characters = characters - self._characters, characters
        if gain:
            self._fruitless.clear()
            if self._looks_since_failure < _REACTION_LOOKS:
                self.reaction = (self.reaction or 0) + gain
            elif self._has_new_data:
                self.has_shown_data, self.reaction = True, None
        self._looks_since_failure += 1

    def release_failures(self) -> bool:
        """False if none was kept back."""
        if not self._held:
            return False
        self._holds += 1
        self._release.set()
        self._release = asyncio.Event()
        return True

    def expect_repeats(self) -> None:
        """After "load more", the same request may well bring something new."""
        self._repeats.clear()
        self._polled_paths.clear()

    def _count(self, wanted: ResourceRequest, resource: Resource) -> None:
        path = _path_of(wanted)
        answer = path, wanted.body, hash(_without_nonces(b"", resource.body))
        self._repeats.update([_identity(wanted), answer])
        self._fruitless[path] += 1
        if self._repeats[answer] > _REPEATS:
            self._polled_paths.add(path)

    async def _hold_back(self) -> None:
        if self._holds < _HOLDS:
            self._held += 1
            try:
                await asyncio.wait_for(self._release.wait(), _HOLD_SECONDS)
            except TimeoutError:
                self._holds += 1
            finally:
                self._held -= 1


def _path_of(wanted: ResourceRequest) -> str:
    return wanted.url.partition("?")[0]


def _identity(wanted: ResourceRequest) -> bytes:
    return _without_nonces(b"", wanted.url.encode(errors="replace") + b" " + (wanted.body or b""))
