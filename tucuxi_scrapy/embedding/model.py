"""The prepared model."""

from collections.abc import Sequence
from pathlib import Path

from tucuxi_scrapy.embedding.background import Background
from tucuxi_scrapy.embedding.encoder import Encoder
from tucuxi_scrapy.embedding.tokens import TokenTable, Vectors, unit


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
