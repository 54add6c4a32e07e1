"""The commonest words of each language."""

import runpy
from importlib.util import find_spec
from pathlib import Path

_SPACY_CODES = {"no": "nb"}


def stop_words(code: str) -> set[str]:
    """spaCy's list, read from its file: importing spaCy takes longer than a search."""
    spacy = find_spec("spacy")
    assert spacy
    assert spacy.origin
    path = Path(spacy.origin).parent / "lang" / _SPACY_CODES.get(code, code) / "stop_words.py"
    return set(runpy.run_path(str(path))["STOP_WORDS"]) if path.exists() else set()
