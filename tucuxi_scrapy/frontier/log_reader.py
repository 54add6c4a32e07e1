"""Follows one of the frontier's logs, which may be too long to read at once."""

from collections.abc import Iterator

from tucuxi_scrapy.frontier.base import Frontier
from tucuxi_scrapy.utils.compact import BATCH


class LogReader:
    def __init__(self, frontier: Frontier, log: str) -> None:
        self.position = 0
        self._frontier, self._log = frontier, log

    def new_batches(self, size: int = BATCH) -> Iterator[list[str]]:
        """The entries that have not been read yet."""
        while entries := self._frontier.read_log(self._log, self.position, size):
            self.position += len(entries)
            yield entries
            if len(entries) < size:
                return
