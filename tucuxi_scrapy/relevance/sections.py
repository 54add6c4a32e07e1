"""A page's text in the model's tokens, and the part of it that is nearest a topic."""

from itertools import chain

import numpy as np

from tucuxi_scrapy.embedding.tokens import Tokens, TokenTable, Vectors
from tucuxi_scrapy.web.blocks import Block, without_site_name

MAX_CHARACTERS = 500_000
_BLOCK_CHARACTERS = 1000  # a longer paragraph is cut, so that a section can start inside it
SECTION_TOKENS = 300


class TokenizedText:
    def __init__(self, table: TokenTable, blocks: list[Block]) -> None:
        self.blocks = _pieces(blocks)
        token_lists = [table.tokenize(block.text.rstrip("¶")) for block in self.blocks]
        self.starts = np.cumsum([0, *map(len, token_lists)])
        self.tokens: Tokens = np.fromiter(chain.from_iterable(token_lists), np.intp)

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
