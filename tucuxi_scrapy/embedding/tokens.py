"""The model's tokens and their own vectors, which say what a word means at next to no cost."""

from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import numpy as np
import tokenizers
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

Tokens = NDArray[np.intp]
Vectors = NDArray[np.float32]  # one, or one a row

PACKED_TOKEN: Final = "I"  # the type code of `array` and NumPy

_UNRELATED = 0.22  # the cosine up to which two tokens have nothing to do with one another
_ROWS_AT_ONCE = 4096
_REMEMBERED_WORDS = 300_000  # at about 150 bytes each
_LONGEST_WORD = 60  # a longer one is a URL, or a sentence of a script that has no spaces


def unit(vectors: NDArray[np.floating]) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / lengths.clip(1e-9), np.float32)


class _WordTokens(dict[str, bytes]):
    """No token spans two words, and most words recur, so each one's packed tokens are remembered."""

    def __init__(self, tokenizer: tokenizers.Tokenizer) -> None:
        self.tokenizer = tokenizer.compile()
        self._stops = {stop: self._encode(f"a{stop}").removeprefix(self._encode("a")) for stop in ".,;:)"}

    def __missing__(self, word: str) -> bytes:
        if word[-1] in self._stops and word[-2:-1].isalpha() and word[-2].isascii():  # no token has both
            packed = self[word[:-1]] + self._stops[word[-1]]
        else:
            packed = self._encode(word)
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_WORD:
            self[word] = packed
        return packed

    def _encode(self, word: str) -> bytes:
        text = word.encode(errors="replace").decode()  # a lone surrogate would be refused
        return array(PACKED_TOKEN, self.tokenizer.encode(text).ids[1:-1]).tobytes()


class TokenTable:
    """Words of the same meaning have like vectors, whatever their language."""

    def __init__(self, folder: Path) -> None:
        tokenizers.set_max_threads(1)
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.truncation = tokenizer.padding = None
        self._word_tokens = _WordTokens(tokenizer)
        self._rows = np.asarray(np.load(folder / "tokens.npy", mmap_mode="r"))  # in 8 bits, less their mean
        with np.load(folder / "tokens.npz") as arrays:
            self._mean, self._scales, self._lengths = arrays["mean"], arrays["scales"], arrays["lengths"]
            self.rarity: Vectors = arrays["rarity"]  # near 0 for "the" and its kin, near 1 for most

    def __len__(self) -> int:
        return len(self._rows)

    def tokenize(self, text: str) -> list[int]:
        """Without the marks of a text's start and end."""
        return memoryview(self.packed_tokens(text)).cast(PACKED_TOKEN).tolist()

    def packed_tokens(self, text: str) -> bytes:
        return b"".join(map(self._word_tokens.__getitem__, text.split()))

    def inputs(self, tokens: Sequence[int]) -> Vectors:
        """As the encoder takes them."""
        return np.asarray(self._rows[tokens] * self._scales[tokens, None] + self._mean)

    def average(self, tokens: Tokens, weights: Vectors | float = 1.0) -> Vectors:
        """The direction of the tokens together, in which rare ones count most."""
        factors = np.asarray(weights * self.rarity[tokens] / self._lengths[tokens], np.float32)
        # Unlike a matrix product, it starts no threads, which would spin.
        return unit(np.einsum("i,ij->j", factors, self._rows[tokens].astype(np.float32)))

    def term_vectors(self, terms: Sequence[str]) -> Vectors:
        return np.array([self.average(np.array(self.tokenize(term), np.intp)) for term in terms])

    def matches(self, term_vectors: Vectors) -> csr_array:
        """Tokens by terms, from 0 to 1: how nearly the token means the term."""
        parts = []
        for start in range(0, len(self), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            cosines = self._rows[rows].astype(np.float32) @ term_vectors.T / self._lengths[rows, None]
            parts.append(csr_array((cosines - _UNRELATED).clip(0) / (1 - _UNRELATED)))
        return csr_array(vstack(parts))
