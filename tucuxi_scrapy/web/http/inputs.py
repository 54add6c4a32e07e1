"""Finds the file that an argument names, on disk or on the web."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.auth.credentials import without_logins

is_address = re.compile(r"@?https?://", re.IGNORECASE).match


class InputFile(NamedTuple):
    path: Path
    is_foreign: bool = False  # a public host sent it, so what it says is not the user's word
    content_type: str = ""


@contextmanager
def input_file(source: str) -> Iterator[InputFile | None]:
    """The file at a path or an http(s) URL, or None if `source` is neither, and so may be the text itself.

    A download lasts as long as the block.
    """
    # Unlike Path's, these functions do not fail on text that is too long for a file name.
    if os.path.exists(path := os.path.expanduser(source)) and not os.path.isdir(path):  # noqa: PTH110, PTH111, PTH112
        yield InputFile(Path(path))
    elif is_address(source) and "\n" not in source:
        from tucuxi_scrapy.web.http.download import download

        url = source.removeprefix("@")
        body, suffix, is_public, content_type = download(url)
        with TemporaryDirectory() as folder:
            copy = Path(folder, f"download{suffix}")
            copy.write_bytes(body)
            try:
                yield InputFile(copy, is_public, content_type)
            except InputError as error:
                raise InputError(str(error).replace(str(copy), without_logins(url))) from None
    else:
        yield None
