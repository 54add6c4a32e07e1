"""A fixed list of subjects of every kind, against which a topic and a page are measured."""

import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array, load_npz, save_npz

from tucuxi_scrapy.embedding.encoder import Encoder
from tucuxi_scrapy.embedding.tokens import Tokens, TokenTable, Vectors, unit

_FUNCTION_WORDS = re.compile(r"an?|and|at|by|for|in|its|of|on|or|other|our|the|their|to|with|your", re.I)


@dataclass(frozen=True, eq=False)
class Background:
    vectors: Vectors  # of each subject, less the mean
    mean_vector: Vectors
    mean_word_vector: Vectors
    tokens: Tokens  # of all subjects
    word_subjects: Tokens  # the number of each word's subject
    word_matches: csr_array  # tokens by the subjects' words

    @classmethod
    def make(cls, table: TokenTable, encoder: Encoder) -> Self:
        subjects = (files(__package__) / "subjects.txt").read_text("utf-8").splitlines()
        tokens = [table.tokenize(subject) for subject in subjects]
        vectors = np.array([encoder.encode(each) for each in tokens])
        words = [
            [w for w in re.findall(r"\w+", text) if not _FUNCTION_WORDS.fullmatch(w)] for text in subjects
        ]
        return cls(
            unit(vectors - vectors.mean(axis=0)),
            vectors.mean(axis=0),
            table.term_vectors(subjects).mean(axis=0),
            np.concatenate(tokens),
            np.repeat(np.arange(len(subjects)), list(map(len, words))),
            table.matches(table.term_vectors([word for each in words for word in each])),
        )

    def save(self, folder: Path) -> None:
        arrays = dict(vars(self))
        save_npz(folder / "background-matches.npz", arrays.pop("word_matches"), compressed=False)
        np.savez(folder / "background.npz", **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / "background.npz") as arrays:
            return cls(**arrays, word_matches=load_npz(folder / "background-matches.npz"))
