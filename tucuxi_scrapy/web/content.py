"""A reply as it is kept."""

from typing import NamedTuple


class Content(NamedTuple):
    headers: bytes
    encoding: str | None  # None for what is not text
    body: bytes
    is_html: bool

    @property
    def text(self) -> str:
        return self.body.decode(self.encoding, "replace").removeprefix("\ufeff") if self.encoding else ""
