"""The commonest words of each language, as spaCy lists them."""

import json
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.resources import files

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.utils.files import data_folder

_FILE = "stop-words-v1.json"
_SPACY_CODES = {"no": "nb"}


@cache
def stop_words(code: str) -> frozenset[str]:
    return frozenset(_lists().get(_SPACY_CODES.get(code, code), ()))


@cache
def _lists() -> dict[str, list[str]]:
    """Kept in a file, as importing spaCy takes longer than a search."""
    path = data_folder() / _FILE
    with suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    codes = [folder.name for folder in files("spacy.lang").iterdir() if (folder / "stop_words.py").is_file()]
    lists = {code: sorted(import_module(f"spacy.lang.{code}.stop_words").STOP_WORDS) for code in codes}
    with suppress(TucuxiError), replacing(path) as file:  # a folder that is read-only costs only time
        file.write(json.dumps(lists).encode())
    return lists
