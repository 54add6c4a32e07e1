"""Finds the Open Multilingual Wordnet on this machine, or fetches it, and reads it."""

import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from tucuxi_scrapy.web.http.certificates import client_context

ARCHIVE_URL = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/omw-1.4.zip"
TIMEOUT = 5  # seconds of silence; NLTK's downloader would keep pages waiting for two minutes
# OMW's names for the languages that spaCy knows too.
LANGUAGES = {
    "bg": "bul", "ca": "cat", "da": "dan", "el": "ell", "es": "spa", "eu": "eus", "fi": "fin", "fr": "fra",
    "hr": "hrv", "id": "ind", "is": "isl", "it": "ita", "ja": "jpn", "lt": "lit", "ms": "zsm", "nl": "nld",
    "no": "nob", "pl": "pol", "pt": "por", "ro": "ron", "sk": "slk", "sl": "slv", "sq": "als", "sv": "swe",
    "th": "tha", "zh": "cmn",
}  # fmt: skip
_RELEASES = ("omw-2.0", "omw-1.4", "omw")  # NLTK's packages, which all have one layout
_ARCHIVE = "corpora/omw-1.4.zip"
_FAILED = "omw-fetch-failed"
_NO_WORD = {"GAP!", "PSEUDOGAP!"}


class Lemma(NamedTuple):
    text: str
    offset: int  # in WordNet 3.0
    is_noun: bool


def read_lemmas(language: str, download_folder: Path) -> list[Lemma]:
    """The language's words, or none if they are unavailable. The caller holds the lock."""
    import nltk

    for folder in (*map(Path, nltk.data.path), download_folder):
        if lemmas := _read(folder, language):
            return lemmas
    return _read(download_folder, language) if _fetch(download_folder) else []


def allow_another_fetch(download_folder: Path) -> None:
    (download_folder / _FAILED).unlink(missing_ok=True)


def _read(folder: Path, language: str) -> list[Lemma]:
    """From one release alone: the newest that has the language."""
    for release in _RELEASES:
        with suppress(OSError, ValueError, zipfile.BadZipFile):
            tables = _tables(folder / "corpora", release, f"wn-data-{LANGUAGES[language]}.tab")
            if lemmas := [lemma for table in tables for lemma in _lemmas(table)]:
                return lemmas
    return []


def _tables(corpora: Path, release: str, name: str) -> list[bytes]:
    if files := sorted(corpora.glob(f"{release}/*/{name}")):
        return [file.read_bytes() for file in files]
    with zipfile.ZipFile(corpora / f"{release}.zip") as archive:
        return [archive.read(member) for member in sorted(archive.namelist()) if member.endswith(f"/{name}")]


def _lemmas(table: bytes) -> Iterator[Lemma]:
    """Rows read "01503061-n, ita:lemma, uccello". Others hold definitions and examples."""
    for line in table.decode().splitlines():
        match line.strip().split("\t"):
            case [synset, kind, *_, text] if kind.endswith("lemma") and text not in _NO_WORD:
                if synset[:8].isdigit():
                    yield Lemma(text, int(synset[:8]), synset.endswith("n"))


def _fetch(folder: Path) -> bool:
    """Tries once. A failure is remembered on disk, so that no other process or crawl waits again."""
    path = folder / _ARCHIVE
    if os.environ.get("TUCUXI_OFFLINE") or (folder / _FAILED).exists() or zipfile.is_zipfile(path):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    (folder / _FAILED).touch()
    temporary = path.with_suffix(".part")
    try:
        with (
            urlopen(ARCHIVE_URL, timeout=TIMEOUT, context=client_context()) as response,
            temporary.open("wb") as file,
        ):
            shutil.copyfileobj(response, file)
        if not zipfile.is_zipfile(temporary):
            return False
        temporary.replace(path)
    except (OSError, HTTPException):
        return False
    finally:
        temporary.unlink(missing_ok=True)
    allow_another_fetch(folder)
    return True
