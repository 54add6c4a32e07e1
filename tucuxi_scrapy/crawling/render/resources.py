"""What a rendered page asks for, and what it gets."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import NamedTuple, Protocol

MAX_CACHED_BYTES = 64 * 2**20
MAX_CACHED = 5_000


class ResourceRequest(NamedTuple):
    url: str
    method: str
    headers: dict[str, str]
    body: bytes | None
    kind: str  # the browser's word for it, in lower case

    @property
    def is_data(self) -> bool:
        return self.kind in ("xhr", "fetch")

    @property
    def is_shared(self) -> bool:
        """Whether other pages may be given the same response."""
        return self.kind in ("script", "stylesheet") and self.method == "GET"


class Failure(NamedTuple):
    reason: str
    may_pass: bool = True
    rest: float = 0.0  # seconds until its host may be asked again


class Resource(NamedTuple):
    status: int  # 0 if there was no response
    headers: dict[str, str]
    body: bytes
    failure: Failure | None = None

    @classmethod
    def missing(cls, failure: Failure) -> "Resource":
        return cls(0, {}, b"", failure)


class ResourceSource(Protocol):
    """The crawler, or an archive."""

    @property
    def is_held_up(self) -> bool: ...

    async def download(self, wanted: ResourceRequest) -> Resource: ...


class ResourceCache:
    """Those that were used longest ago go first. A failure that may pass is not kept."""

    def __init__(self) -> None:
        self._held: dict[Hashable, asyncio.Future[Resource]] = {}
        self._sizes: dict[Hashable, int] = {}

    async def get(self, key: Hashable, download: Callable[[], Awaitable[Resource]]) -> Resource:
        future = self._held.pop(key) if key in self._held else asyncio.ensure_future(download())
        self._held[key] = future
        resource = await asyncio.shield(future)
        if resource.failure and resource.failure.may_pass:
            self._held.pop(key, None)
        elif key in self._held and key not in self._sizes:
            self._sizes[key] = len(resource.body)
            while len(self._held) > MAX_CACHED or sum(self._sizes.values()) > MAX_CACHED_BYTES:
                oldest = next(iter(self._held))
                del self._held[oldest]
                self._sizes.pop(oldest, None)
        return resource
