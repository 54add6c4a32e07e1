"""The prepared model: its encoder, and the subjects of every kind that texts are measured against."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array, load_npz, save_npz

from tucuxi_scrapy.embedding.tokens import Tokens, TokenTable, Vectors, unit

MAX_TOKENS = 126
_START, _END = 0, 2

_FUNCTION_WORDS = re.compile(r"an?|and|at|by|for|in|its|of|on|or|other|our|the|their|to|with|your", re.I)


class Encoder:
    def __init__(self, folder: Path, table: TokenTable) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = (
            "1"  # or the import stores a device id, and reports to Microsoft
        )
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # Windows' own tracing ignores that variable
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more would spin; callers encode several texts at once instead
        self._session = onnxruntime.InferenceSession(
            folder / "encoder.onnx", options, ["CPUExecutionProvider"]
        )
        self._table, self._positions = table, np.load(folder / "positions.npy")

    def encode(self, tokens: Sequence[int]) -> Vectors:
        """Of the first MAX_TOKENS. Other threads run meanwhile."""
        inputs = self._table.inputs([_START, *tokens[:MAX_TOKENS], _END])
        (states,) = self._session.run(None, {"embedded": (inputs + self._positions[: len(inputs)])[None]})
        return unit(states[0, 0])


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


class EmbeddingModel:
    """Its vectors have length 1, and those of unrelated texts have a cosine of about 0."""

    def __init__(self, folder: Path) -> None:
        self.table = TokenTable(folder)
        self.background = Background.load(folder)
        self._encoder = Encoder(folder, self.table)

    def encode(self, tokens: Sequence[int]) -> Vectors:
        return unit(self._encoder.encode(tokens) - self.background.mean_vector)

    def embed(self, text: str) -> Vectors:
        """Of its first eighty words or so."""
        return self.encode(self.table.tokenize(text))

    def embed_whole(self, text: str) -> Vectors:
        """The mean over equal parts, each of which the encoder can read."""
        tokens = np.array(self.table.tokenize(text), np.intp)
        parts = np.array_split(tokens, max(math.ceil(len(tokens) / MAX_TOKENS), 1))
        return unit(np.mean([self.encode(part.tolist()) for part in parts], axis=0))
