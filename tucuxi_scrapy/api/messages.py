"""Words the command line's errors for someone who calls Python."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from tucuxi_scrapy.errors import TucuxiError

_OPTIONS = {
    "--chunk-size": "chunk_size",
    "--distinct": "distinct",
    "--join": "joins",
    "--key": "key",
    "--relevant": "relevant",
    "--since": "since",
    "--type": "types",
    "--words-only": "words_only=True",
    "`tucuxi learn`": "learn()",
    "repeat the first command": "repeat the first call",
}
_OPTION = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, _OPTIONS))})(?![\w-])")
_ASSIGNMENT = re.compile(r"(?<!\S)-([as]) (\w+)=(\S+?)(?=[.,;]?(?:\s|$))")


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
