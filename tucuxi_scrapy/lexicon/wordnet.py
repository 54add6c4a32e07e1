"""Gives the lexicon, compiling it from WordNet on first use."""

import logging
import os
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

from filelock import FileLock
from platformdirs import user_cache_path

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.lexicon import storage
from tucuxi_scrapy.lexicon.model import Lexicon

logger = logging.getLogger(__name__)


def lexicon_path() -> Path:
    folder = os.environ.get("TUCUXI_DATA") or user_cache_path("tucuxi")
    return Path(folder).expanduser().absolute() / storage.FILE_NAME


def lexicon_for(language: str) -> Lexicon | None:
    return load_lexicon() if language == "en" else None


def load_lexicon(language: str = "en") -> Lexicon:
    """The lexicon, shared by all callers in this process."""
    return _load_or_compile(lexicon_path())


@cache
def _load_or_compile(path: Path) -> Lexicon:
    if lexicon := _load_if_sound(path):
        return lexicon
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            # Another process may have compiled it while this one waited.
            return _load_if_sound(path) or _compile(path)
    except OSError as error:
        raise TucuxiError(
            f"Cannot prepare WordNet in {path.parent} ({error.strerror or error}); "
            "set TUCUXI_DATA to a folder that you can write to."
        ) from None


def _load_if_sound(path: Path) -> Lexicon | None:
    try:
        return storage.load(path)
    except (OSError, EOFError, BadZipFile, KeyError, ValueError):
        return None


def _compile(path: Path) -> Lexicon:
    from tucuxi_scrapy.lexicon.compiler import compile_lexicon
    from tucuxi_scrapy.lexicon.source import open_wordnet

    logger.info("Preparing WordNet in %s. This happens once.", path.parent)
    storage.save(compile_lexicon(open_wordnet(path.parent / "nltk_data")), path)
    return storage.load(path)
