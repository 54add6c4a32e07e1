"""What a rendered page asks for, and the scripts and stylesheets that pages share."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import NamedTuple

MAX_CACHED_BYTES = 64 * 2**20
MAX_CACHED = 5_000


class ResourceRequest(NamedTuple):
    url: str
    method: str
    headers: dict[str, str]
    body: bytes | None
    is_shared: bool  # other pages may be given the same reply


class Resource(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class ResourceCache:
    """Those that were used longest ago go first. A failure is not kept."""

    def __init__(self) -> None:
        self._held: dict[Hashable, asyncio.Future[Resource | None]] = {}
        self._sizes: dict[Hashable, int] = {}

    async def get(self, key: Hashable, download: Callable[[], Awaitable[Resource | None]]) -> Resource | None:
        future = self._held.pop(key) if key in self._held else asyncio.ensure_future(download())
        self._held[key] = future
        resource = await asyncio.shield(future)
        if not resource or resource.status >= 429:
            self._held.pop(key, None)
        elif key in self._held and key not in self._sizes:
            self._sizes[key] = len(resource.body)
            while len(self._held) > MAX_CACHED or sum(self._sizes.values()) > MAX_CACHED_BYTES:
                oldest = next(iter(self._held))
                del self._held[oldest]
                self._sizes.pop(oldest, None)
        return resource
