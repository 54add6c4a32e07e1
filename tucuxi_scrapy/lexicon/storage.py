"""Saves a lexicon as one file of plain arrays, and loads it."""

from dataclasses import Field, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tucuxi_scrapy.lexicon.model import Lexicon, Synsets, Vocabulary, WordClasses

# Raise the number whenever the arrays, or the way that they are compiled, change.
_VERSION = 2
CLASSES_FILE = "wordnet-3.0-classes-v1.npz"  # apart, as only sentences need it
_STORED_NAMES = {"chain_links": "kin"}  # the fields whose arrays have another name in the file
_SPARSE_PARTS = ("data", "indices", "indptr")


def file_name(language: str) -> str:
    source = "wordnet-3.0" if language == "en" else f"omw-{language}"
    return f"{source}-v{_VERSION}.npz"


def save(lexicon: Lexicon, path: Path, *, with_synsets: bool) -> None:
    arrays = _flatten(lexicon.vocabulary) | {"sense_echo": lexicon.sense_self_vote}
    if with_synsets:
        arrays |= _flatten(lexicon.synsets)
    _write(arrays, path)


def save_classes(classes: WordClasses, path: Path) -> None:
    _write(_flatten(classes), path)


def _write(arrays: dict[str, Any], path: Path) -> None:
    """Replaces the file in one step. The caller holds the lock."""
    temporary = path.with_suffix(".part")
    with temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    temporary.replace(path)


def load(path: Path, synsets: Synsets | None) -> Lexicon:
    """Only the English file holds the synsets, so the others must be given them."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        synsets = synsets or _restore(Synsets, "", arrays)
        return Lexicon(synsets, _restore(Vocabulary, "", arrays), arrays["sense_echo"])


def load_classes(path: Path) -> WordClasses:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        classes: WordClasses = _restore(WordClasses, "", arrays)
    return classes


def _stored_name(field: Field[Any]) -> str:
    return _STORED_NAMES.get(field.name, field.name)


def _flatten(value: Any, name: str = "") -> dict[str, Any]:
    if is_dataclass(value):
        parts = (_flatten(getattr(value, field.name), _stored_name(field)) for field in fields(value))
        return {key: array for part in parts for key, array in part.items()}
    if isinstance(value, csr_array):
        return {f"{name}.{part}": getattr(value, part) for part in _SPARSE_PARTS}
    if isinstance(value, list):
        return {name: np.frombuffer("\n".join(value).encode(), np.uint8)}
    return {name: value}


def _restore(kind: Any, name: str, arrays: Any) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(*(_restore(field.type, _stored_name(field), arrays) for field in fields(kind)))
    if kind is csr_array:
        data, indices, indptr = (arrays[f"{name}.{part}"] for part in _SPARSE_PARTS)
        return csr_array((data, indices, indptr), shape=(len(indptr) - 1,) * 2)
    if kind == list[str]:
        return arrays[name].tobytes().decode().split("\n")
    return arrays[name]
