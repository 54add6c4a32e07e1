"""The bytes of one exchange that Twisted's parser does not keep."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import IO


class Wire:
    sent = head = b""  # the heads of the request and of the response
    status = 0
    chunks: IO[bytes] | None = None  # a chunked body with its framing
    write_error: OSError | None = None

    def __init__(self, address: str) -> None:
        self.address, self.date = address, datetime.now(UTC)
        self._start = bytearray()
        self._takes_chunks = False

    def writeSequence(self, lines: Sequence[bytes]) -> None:  # noqa: N802 (as a transport's)
        self.sent = b"".join(lines)

    def receive(self, data: bytes) -> None:
        if not self.head:
            self._start += data
        elif self.chunks and self._takes_chunks:
            try:
                self.chunks.write(data)
            except OSError as error:  # Twisted would take it for the end of the body
                self.write_error, self._takes_chunks = error, False

    def end_head(self, status: int, size: int, chunks: IO[bytes] | None) -> None:
        self.status, self.head = status, bytes(self._start[:size])
        if chunks:
            self.chunks, self._takes_chunks = chunks, True
            self.receive(bytes(self._start[size:]))
        self._start.clear()

    def end_body(self) -> None:
        """A server that was hung up on may go on sending."""
        self._takes_chunks = False

    def close(self) -> None:
        self.end_body()
        if self.chunks:
            with suppress(OSError):  # of a last write, which nobody will read
                self.chunks.close()
