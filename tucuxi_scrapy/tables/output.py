"""Output files that appear whole or not at all, and are as private as what they were made from."""

import io
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from threading import Event
from typing import BinaryIO

from tucuxi_scrapy.errors import InputError, TucuxiError

STANDARD_OUTPUT = (Path("-"), Path("/dev/stdout"))
OTHERS = 0o077  # the permissions of everyone but the owner

_has_private_data = Event()


def keep_outputs_private() -> None:
    """For the rest of this process, as there is no telling where rows that it has read will be written."""
    _has_private_data.set()


def outputs_are_private() -> bool:
    return _has_private_data.is_set()


def open_output(path: Path, mode: str) -> io.FileIO:
    """Unbuffered. It makes the folders that are missing."""
    withheld = OTHERS if outputs_are_private() else 0
    for folder in reversed(list(takewhile(lambda folder: not folder.exists(), path.parents))):
        folder.mkdir(0o777 & ~withheld, exist_ok=True)
    if withheld and path.is_file():
        path.chmod(path.stat().st_mode & ~withheld)
    return io.FileIO(path, mode, opener=lambda name, flags: os.open(name, flags, 0o666 & ~withheld))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block has ended without an error.

    Standard output, pipes and devices cannot be replaced, so they are written directly.
    """
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    try:
        if path in STANDARD_OUTPUT:
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
        else:
            with _temporary_file_for(path.resolve()) as file:
                yield file
    except BrokenPipeError:
        raise  # The reader, such as `head`, has seen enough: nothing to tell the user.
    except OSError as error:
        raise TucuxiError(f"Cannot write {path} ({error.strerror or error}); write it elsewhere.") from error


@contextmanager
def _temporary_file_for(path: Path) -> Iterator[BinaryIO]:
    temporary = path.with_name(f".tucuxi-{secrets.token_hex(8)}.part")
    try:
        file = io.BufferedWriter(open_output(temporary, "xb"))
    except OSError as error:
        raise InputError(f"Cannot write in {path.parent} ({error.strerror}); name another folder.") from None
    try:
        with file:
            if path.exists():
                temporary.chmod(path.stat().st_mode & ~(OTHERS if outputs_are_private() else 0))
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
