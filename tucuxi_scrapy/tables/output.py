"""Output files that appear whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tucuxi_scrapy.errors import InputError, TucuxiError

STANDARD_OUTPUT = (Path("-"), Path("/dev/stdout"))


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
        path.parent.mkdir(parents=True, exist_ok=True)
        file = temporary.open("xb")
    except OSError as error:
        raise InputError(f"Cannot write in {path.parent} ({error.strerror}); name another folder.") from None
    try:
        with file:
            if path.exists():
                shutil.copymode(path, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
