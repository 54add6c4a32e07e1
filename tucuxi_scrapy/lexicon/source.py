"""Finds WordNet 3.0 on this machine, or fetches it, and opens it with NLTK."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError
from nltk.downloader import Downloader

from tucuxi_scrapy.errors import TucuxiError

DEBIAN_FOLDER = "/usr/share/wordnet"
INDEX_URL = Downloader.DEFAULT_URL
_LEXICOGRAPHER_FILES = 45


class Reader(WordNetCorpusReader):  # type: ignore[misc]
    """Reads Debian's copy too, which lacks two files that the lexicon has no use for."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{n} file{n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        return None


def open_wordnet(download_folder: Path) -> Reader:
    folders = [folder for folder in (os.environ.get("WNSEARCHDIR"), DEBIAN_FOLDER) if folder]
    # NLTK opens no file outside its data path.
    nltk.data.path.extend(path for path in (str(download_folder), *folders) if path not in nltk.data.path)
    if reader := next(_copies(folders), None):
        return reader
    cause = "TUCUXI_OFFLINE forbids it" if os.environ.get("TUCUXI_OFFLINE") else _download(download_folder)
    if reader := next(_copies([]), None):
        return reader
    raise TucuxiError(
        "WordNet 3.0 is missing: run `python -m nltk.downloader wordnet` or `apt install wordnet-base`, "
        f"or set WNSEARCHDIR to its dict folder (fetching it failed: {cause})."
    )


def _download(folder: Path) -> str:
    """Returns why WordNet is still missing, should it be."""
    try:
        # NLTK gives up on a server that is silent for two minutes.
        Downloader(INDEX_URL).download(
            "wordnet", str(folder), quiet=True, raise_on_error=True, print_error_to=io.StringIO()
        )
    except (OSError, ValueError, SyntaxError) as error:
        return " ".join(str(error).split())
    return "the download cannot be read"


def _copies(folders: list[str]) -> Iterator[Reader]:
    """The copies that can be read and are of the right version, as thesauri store its offsets."""
    roots = []
    for name in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
        with suppress(LookupError, OSError, BadZipFile):
            roots.append(nltk.data.find(name))
    for root in (*roots, *folders):
        with suppress(OSError, ValueError, BadZipFile, WordNetError):
            with warnings.catch_warnings(action="ignore"):  # about other languages
                reader = Reader(root, None)
            if reader.get_version() == "3.0":
                yield reader
