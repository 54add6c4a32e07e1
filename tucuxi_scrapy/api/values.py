"""Python's values as the commands take them, and the commands' errors as Python's."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from tucuxi_scrapy.errors import InputError, TucuxiError

_OPTIONS = {
    "--chunk-size": "chunk_size",
    "--chunk-tokens": "chunk_tokens",
    "--distinct": "distinct",
    "--join": "joins",
    "--key": "key",
    "--overlap": "overlap",
    "--relevant": "relevant",
    "--since": "since",
    "--type": "types",
    "--vectors": "vectors",
    "--words-only": "words_only=True",
    "`tucuxi learn`": "learn()",
    "repeat the first command": "repeat the first call",
}
_OPTION = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, _OPTIONS))})(?![\w-])")
_ASSIGNMENT = re.compile(r"(?<!\S)-([as]) (\w+)=(\S+?)(?=[.,;]?(?:\s|$))")

StrPath = str | os.PathLike[str]
Texts = StrPath | Iterable[StrPath]
"""One text or path, or several."""
Settings = Mapping[str, object]


@contextmanager
def python_errors() -> Iterator[None]:
    try:
        yield
    except TucuxiError as error:
        error.args = (in_python_terms(str(error)),)
        raise
    except sqlite3.DatabaseError as error:
        raise TucuxiError(
            f"The job's database cannot be used ({error}); check the disk that holds it."
        ) from error


def in_python_terms(message: str) -> str:
    return _ASSIGNMENT.sub(_assignment, _OPTION.sub(lambda option: _OPTIONS[option[0]], message))


def _assignment(found: re.Match[str]) -> str:
    flag, name, value = found.groups()
    if value.lower() in ("true", "false"):
        value = value.title()
    elif not (value.isdecimal() or value in ("…", "N")):
        value = f'"{value}"'
    return f"{name}={value}" if flag == "a" else f'settings={{"{name}": {value}}}'


def as_json(value: object, name: str) -> Any:
    """A class or a function becomes its import path. `name` is what a message calls the value."""
    match value:
        case None | str() | bool():
            return value
        case Integral():
            return int(value)
        case Real():
            return float(value)
        case timedelta():
            return value.total_seconds()
        case os.PathLike():
            return os.fspath(value)
        case Mapping():
            return {as_json(key, name): as_json(each, f"{name}[{key!r}]") for key, each in value.items()}
        case _ if hasattr(value, "__qualname__") and callable(value):
            return _import_path(value)
        case Iterable() if not isinstance(value, bytes):
            members = sorted(value, key=str) if isinstance(value, set | frozenset) else value
            return [as_json(member, name) for member in members]
    raise InputError(
        f"{name} cannot be of the type {type(value).__name__}; "
        "give text, a number, a bool, a path, a class, or a list or dict of them."
    )


def plain_settings(settings: Settings | None) -> dict[str, Any]:
    if not isinstance(settings, Mapping | None):
        raise InputError('The settings are no dict; give them as settings={"DOWNLOAD_DELAY": 2}.')
    return dict(as_json(settings or {}, "settings"))


def as_path(path: StrPath) -> Path:
    """With "~" expanded, as a shell would have done for a command."""
    return Path(path).expanduser()


def text_list(value: Texts, name: str) -> list[str]:
    plain = as_json(value, name)
    members = plain if isinstance(plain, list) else [plain]
    for member in members:
        if not isinstance(member, str):
            raise InputError(f"{name} cannot hold a value of the type {type(member).__name__}; give text.")
    return members


def seeds_argument(seeds: Texts) -> str:
    if isinstance(seeds, str | os.PathLike):
        return _text_or_file(seeds)
    urls = map(str.strip, text_list(seeds, "seeds"))
    return " ".join(url.replace(" ", "%20") if "://" in url else url for url in urls)


def thesaurus_argument(thesaurus: Texts) -> str:
    """Each member of a list is one term, or one example page."""
    if isinstance(thesaurus, str | os.PathLike):
        return _text_or_file(thesaurus)
    from tucuxi_scrapy.thesaurus.formats.lists import as_list
    from tucuxi_scrapy.thesaurus.statements import pages_in

    members = text_list(thesaurus, "thesaurus")
    return "\n".join(members) if all(map(pages_in, members)) else as_list(members)


def _text_or_file(value: StrPath) -> str:
    """The path of a missing file would be read as a term, or as a host."""
    if not isinstance(value, str) and not as_path(value).exists():
        raise InputError(f"There is no file {os.fspath(value)}; check the path.")
    return os.fspath(value)


def _import_path(named: Any) -> str:
    if named.__module__ == "__main__" or not named.__qualname__.isidentifier():
        raise InputError(
            f"{named.__name__} cannot be imported by the process that crawls; "
            "define it at the top level of a module of its own, and import it from there."
        )
    return f"{named.__module__}.{named.__qualname__}"
