"""A page's text in the model's tokens, and what the model makes of it or of one section."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.embedding.tokens import PACKED_TOKEN, Tokens, TokenTable, Vectors, unit
from tucuxi_scrapy.web.html.blocks import Block, without_site_name

MAX_CHARACTERS = 500_000
_BLOCK_CHARACTERS = 1000  # a longer paragraph is cut, so that a section can start inside it
SECTION_TOKENS = 300

MAX_TOKENS = 2000
MAIN_TOKENS = 150
_HALF_WEIGHT_POSITION = 100  # tokens into the text, which says early what it is about
_BACKGROUND_WEIGHT = 5.0  # added to every text's weight, so that one word cannot fill a short one
_FEW = 5  # subjects that stand for what a text is most about
_CHANCE_MATCH = 0.01


class TokenizedText:
    def __init__(self, table: TokenTable, blocks: list[Block]) -> None:
        self.blocks = _pieces(blocks)
        packed = [table.packed_tokens(block.text.rstrip("¶")) for block in self.blocks]
        self.starts = np.cumsum([0, *map(len, packed)]) // np.dtype(PACKED_TOKEN).itemsize
        self.tokens: Tokens = np.frombuffer(b"".join(packed), PACKED_TOKEN).astype(np.intp)

    def nearest_section(self, matches: Vectors, length: int = SECTION_TOKENS) -> slice:
        """The blocks of the stretch whose tokens match best, from the first that matches well."""
        if not self.blocks:
            return slice(0, 0)
        totals = np.concatenate([[0], matches[self.tokens].cumsum()])
        starts, ends = self.starts[:-1], np.minimum(self.starts[:-1] + length, len(self.tokens))
        by_start = totals[ends] - totals[starts]
        first = int(by_start.argmax())
        after = int(np.searchsorted(self.starts, ends[first]))
        densities = (np.diff(totals[self.starts]) / np.diff(self.starts).clip(1))[first:after]
        first += int((densities >= by_start[first] / length / 2).argmax()) if len(densities) else 0
        return slice(first, max(after, first + 1))

    def tokens_in(self, blocks: slice) -> Tokens:
        return self.tokens[self.starts[blocks.start] : self.starts[blocks.stop]]


def _pieces(blocks: list[Block]) -> list[Block]:
    pieces, room = [], MAX_CHARACTERS
    for region, text in without_site_name(blocks):
        start = 0
        while start < min(len(text), room):
            end = start + _BLOCK_CHARACTERS
            if end < len(text):
                end = text.rfind(" ", start + 1, end) + 1 or end
            pieces.append(Block(region, text[start:end]))
            start = end
        room -= len(text)
    return pieces


class TextEmbedding:
    def __init__(self, model: EmbeddingModel, tokens: Tokens) -> None:
        self._model, self._all_tokens = model, tokens[:MAX_TOKENS]
        self.tokens, places = np.unique(self._all_tokens, return_inverse=True)
        by_position = 1 / (1 + np.arange(len(places)) / _HALF_WEIGHT_POSITION)
        self._counts = np.bincount(places, by_position).astype(np.float32)
        weights = self._counts * model.table.rarity[self.tokens]
        self.shares: Vectors = weights / (weights.sum() + _BACKGROUND_WEIGHT)
        """Of each distinct token."""
        self.length = len(tokens)
        self.known_vector: NDArray[np.float16] | None = None  # as a job stores it

    def encode(self) -> Vectors:
        """The model's vector of the text's start. It is the costly part, and is worked out once."""
        if self.known_vector is None:
            self.known_vector = self._model.encode(self._all_tokens.tolist()).astype(np.float16)
        return self.known_vector.astype(np.float32)

    @cached_property
    def word_vector(self) -> NDArray[np.float16]:
        average = self._model.table.average(self.tokens, self._counts)
        return unit(average - self._model.background.mean_word_vector).astype(np.float16)

    def main_tokens(self) -> tuple[NDArray[np.uint32], NDArray[np.float16]]:
        """With their weights."""
        weights = np.log1p(self._counts) * self._model.table.rarity[self.tokens]
        main = np.argsort(-weights, kind="stable")[:MAIN_TOKENS]
        return self.tokens[main].astype(np.uint32), weights[main].astype(np.float16)

    @cached_property
    def best_subjects_match(self) -> float:
        """How well its words match the subjects that suit it best. It is lower in some languages."""
        background = self._model.background
        roots = np.sqrt(self.shares @ background.word_matches[self.tokens])
        by_subject = np.bincount(background.word_subjects, roots) / np.bincount(background.word_subjects)
        return log_match(np.sort(by_subject)[-_FEW:].mean())

    def best_subjects_cosine(self) -> float:
        cosines = np.einsum("ij,j->i", self._model.background.vectors, self.encode())
        return float(np.sort(cosines)[-_FEW:].mean())


def log_match(match: float) -> float:
    return math.log(match + _CHANCE_MATCH)
