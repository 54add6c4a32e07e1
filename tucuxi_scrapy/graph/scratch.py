"""Arrays and lines of text in temporary files. They are read and not mapped, so they take no memory."""

import os
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tucuxi_scrapy.errors import TucuxiError

LINES_AT_ONCE = 100_000


def scratch_folder(job_folders: Iterable[Path]) -> Path:
    """A job's own disk has room for its links, whereas /tmp is often in memory."""
    folders = (*job_folders, Path(os.environ.get("TMPDIR") or "/var/tmp"))
    return next((folder for folder in folders if os.access(folder, os.W_OK)), Path(gettempdir()))


def _no_room(folder: Path, error: OSError) -> TucuxiError:
    return TucuxiError(f"Cannot keep the graph's temporary files in {folder} ({error.strerror}); make room.")


class DiskArray:
    """It only grows. Its file has no name, and goes when the array or the process does."""

    def __init__(self, folder: Path, dtype: DTypeLike) -> None:
        self._folder, self._dtype, self._length = folder, np.dtype(dtype), 0
        self._width = self._dtype.itemsize
        try:
            self._file = TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        except OSError as error:
            raise _no_room(folder, error) from None
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._length

    def extend(self, values: ArrayLike) -> None:
        array = np.ascontiguousarray(values, self._dtype)
        rest = array.view(np.uint8).data
        self._file.seek(0, os.SEEK_END)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise _no_room(self._folder, error) from None
        self._length += len(array)

    def read(self, start: int, end: int) -> NDArray[Any]:
        return np.frombuffer(self.read_bytes(start, end), self._dtype)

    def read_bytes(self, start: int, end: int) -> bytes:
        self._file.seek(start * self._width)
        return self._file.read((end - start) * self._width)


class Names:
    """A list of URLs or hosts, which have no line breaks."""

    def __init__(self, folder: Path, batches: Iterable[list[str]] = ()) -> None:
        self._text, self._starts = DiskArray(folder, np.uint8), DiskArray(folder, np.int64)
        self._starts.extend([0])
        for names in batches:
            self.extend(names)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> str:
        place = range(len(self))[number]
        return self.between(place, place + 1)[0]

    def __iter__(self) -> Iterator[str]:
        for _, names in self.batches():
            yield from names

    def extend(self, names: list[str]) -> None:
        text = np.frombuffer("\n".join([*names, ""]).encode(), np.uint8)
        self._starts.extend(len(self._text) + 1 + np.flatnonzero(text == ord("\n")))
        self._text.extend(text)

    def between(self, start: int, end: int) -> list[str]:
        starts = self._starts.read(start, end + 1)
        return self._text.read_bytes(starts[0], starts[-1]).decode().split("\n")[:-1]

    def batches(self) -> Iterator[tuple[slice, list[str]]]:
        """Each with its place in the list."""
        for start in range(0, len(self), LINES_AT_ONCE):
            end = min(start + LINES_AT_ONCE, len(self))
            yield slice(start, end), self.between(start, end)

    def tolist(self) -> list[str]:
        return list(self)
