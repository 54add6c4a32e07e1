"""Gives each language's lexicon, compiling it on first use."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

from filelock import FileLock

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.lexicon import omw, storage
from tucuxi_scrapy.lexicon.model import Lexicon, WordClasses
from tucuxi_scrapy.utils.files import data_folder

logger = logging.getLogger(__name__)
_Compiled = TypeVar("_Compiled")


def lexicon_path(language: str = "en") -> Path:
    return data_folder() / storage.file_name(language)


def download_folder() -> Path:
    return lexicon_path().parent / "nltk_data"


def load_lexicon(language: str = "en") -> Lexicon:
    """The lexicon, shared by all callers in this process. All languages have the same synsets."""
    if language in omw.LANGUAGES and not lexicon_for(language) and lexicon_path(language).exists():
        _foreign.cache_clear()  # it was prepared since, and another process may be reading pages with it
    if lexicon := lexicon_for(language):
        return lexicon
    if advice := how_to_get(language):
        raise TucuxiError(advice)
    raise InputError(f"There is no wordnet for {language!r}; choose from en, {', '.join(omw.LANGUAGES)}.")


def lexicon_for(language: str) -> Lexicon | None:
    """None if the language has no wordnet here. That answer is remembered too."""
    if language == "en":
        return _english(lexicon_path())
    return _foreign(lexicon_path(language), language) if language in omw.LANGUAGES else None


def load_word_classes() -> WordClasses:
    return _word_classes(data_folder() / storage.CLASSES_FILE)


def how_to_get(language: str) -> str | None:
    """What to tell a user who lacks the language's wordnet, if there is one to be had."""
    if language not in omw.LANGUAGES:
        return None
    return (
        f"The wordnet for {language!r} is missing: run `python -m tucuxi_scrapy.lexicon {language}` "
        "with a connection, or with NLTK's omw-2.0 or omw-1.4 in a folder that NLTK_DATA names."
    )


@cache
def _english(path: Path) -> Lexicon | None:
    def compile_() -> Lexicon:
        from tucuxi_scrapy.lexicon.compiler import compile_lexicon
        from tucuxi_scrapy.lexicon.source import open_wordnet

        logger.info("Preparing WordNet in %s. This happens once.", path.parent)
        return compile_lexicon(open_wordnet(download_folder()))

    load, save = partial(storage.load, synsets=None), partial(storage.save, with_synsets=True)
    with _preparing(path):
        return _load_or_compile(path, compile_, load, save)


@cache
def _word_classes(path: Path) -> WordClasses:
    def compile_() -> WordClasses:
        from tucuxi_scrapy.lexicon.source import open_wordnet
        from tucuxi_scrapy.lexicon.word_classes import compile_word_classes

        logger.info("Preparing WordNet's verbs and adjectives in %s. This happens once.", path.parent)
        return compile_word_classes(open_wordnet(download_folder()))

    with _preparing(path):
        classes = _load_or_compile(path, compile_, storage.load_classes, storage.save_classes)
    assert classes
    return classes


@contextmanager
def _preparing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TucuxiError(
            f"Cannot prepare WordNet in {path.parent} ({error.strerror or error}); "
            "set TUCUXI_DATA to a folder that you can write to."
        ) from None


@cache
def _foreign(path: Path, language: str) -> Lexicon | None:
    english = load_lexicon()

    def compile_() -> Lexicon | None:
        lemmas = omw.read_lemmas(language, download_folder())
        if not any(lemma.is_noun for lemma in lemmas):
            return None
        from tucuxi_scrapy.lexicon.compiler import lexicon_of
        from tucuxi_scrapy.lexicon.foreign import compile_vocabulary

        logger.info("Preparing the wordnet for %r in %s. This happens once.", language, path.parent)
        return lexicon_of(english.synsets, compile_vocabulary(language, lemmas, english))

    load, save = partial(storage.load, synsets=english.synsets), partial(storage.save, with_synsets=False)
    try:
        return _load_or_compile(path, compile_, load, save)
    except OSError as error:  # one foreign page must not end a crawl
        logger.warning("Cannot prepare the wordnet for %r in %s (%s).", language, path.parent, error)
        return None


def _load_or_compile(
    path: Path,
    compile_: Callable[[], _Compiled | None],
    load: Callable[[Path], _Compiled],
    save: Callable[[_Compiled, Path], None],
) -> _Compiled | None:
    if compiled := _load_if_valid(path, load):
        return compiled
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name("compiling.lock")):
        # Another process may have compiled it while this one waited.
        if not (compiled := _load_if_valid(path, load)) and (compiled := compile_()):
            save(compiled, path)
    return compiled


def _load_if_valid(path: Path, load: Callable[[Path], _Compiled]) -> _Compiled | None:
    try:
        return load(path)
    except (OSError, EOFError, BadZipFile, KeyError, ValueError):
        return None
