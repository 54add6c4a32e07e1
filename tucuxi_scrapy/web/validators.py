"""What a reply offers for asking later whether it has changed."""

import re
from typing import NamedTuple, Self


class Validators(NamedTuple):
    etag: str | None = None
    last_modified: str | None = None

    @classmethod
    def in_headers(cls, headers: bytes) -> Self:
        text = headers.decode("latin-1")
        etag, date = (re.search(rf"(?im)^{name}: ([^\r\n]+)", text) for name in ("ETag", "Last-Modified"))
        return cls(etag and etag[1], date and date[1])

    def request_headers(self) -> dict[str, str]:
        named = zip(("If-None-Match", "If-Modified-Since"), self, strict=True)
        return {name: value for name, value in named if value}
