"""A job's WARC files, and appending to them."""

import os
import secrets
from collections.abc import Iterable
from io import FileIO
from pathlib import Path

from tucuxi_scrapy.crawling.archive.records import Description, warcinfo
from tucuxi_scrapy.crawling.startup.stored_setup import IMPORTED_FACT
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.database import Database

FOLDER = "warc"


def warc_files(job_folder: Path) -> list[Path]:
    return sorted((job_folder / FOLDER).glob("*.warc.gz"))


def require_archive(job: Database) -> None:
    if warc_files(job.folder):
        return
    if job.fact(IMPORTED_FACT):
        raise InputError(
            f"{job.folder} was made from an archive, and keeps no copy of it; name the job that wrote the "
            "archive, or see this job's `failures` table for the pages that it lacked."
        )
    raise InputError(f"{job.folder} has no archive; crawl it again with -a archive=true -a refresh=all.")


class WarcFile:
    """A new file, for one thread to write. Nothing is buffered."""

    def __init__(self, job_folder: Path, description: Description) -> None:
        numbers = (path.name.partition("-")[0] for path in warc_files(job_folder))
        number = max(map(int, filter(str.isdecimal, numbers)), default=0) + 1
        self.name = f"{number:05}-{secrets.token_hex(6)}.warc.gz"  # unlike those of other jobs
        self.size = 0
        self._description = description
        self._path = job_folder / FOLDER / self.name
        self._file = FileIO(self._path, "a")

    def append(self, blocks: Iterable[bytes]) -> int:
        """All of them, or none. Returns their offset."""
        try:
            size = self.size or self._write(warcinfo(self.name, self._description))
            self.size = size + sum(map(self._write, blocks))
        except BaseException:
            self._file.truncate(self.size)
            raise
        return size

    def close(self) -> None:
        with self._file:
            os.fsync(self._file.fileno())
        if not self.size:
            self._path.unlink()

    def _write(self, block: bytes) -> int:
        rest = memoryview(block)
        while rest:
            rest = rest[self._file.write(rest) :]
        return len(block)
