"""What the embedding model makes of a link's text, in the light of the pages that the job has."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.embedding.tokens import Vectors, unit
from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.relevance.scorers import NO_MEANING, AnchorMeaning

MAX_TOKENS = 16
REMEMBERED = 30_000  # texts, at 2 ms and 1.7 KB each
_CONTENTS = "Documentation and guides: index, contents, all topics, overview, categories, sections"
_SITE_SHARE = 0.5  # a text that names the whole site is general too
_SITE_TEXTS = 200  # the first, which are found before the crawl has turned to the topic, weigh most


class AnchorReader:
    def __init__(self, model: EmbeddingModel, topic: Vectors) -> None:
        self._model, self._topic, self._contents = model, topic, model.embed(_CONTENTS)
        self._vector = lru_cache(REMEMBERED)(self._encode)
        self._site, self._texts = np.zeros_like(topic), 0
        self._relevant = np.zeros_like(topic)

    def read(self, texts: Sequence[str]) -> list[AnchorMeaning]:
        """What the topic shares with the whole site is left out: on its manual, "kernel" tells nothing."""
        if not (vectors := {text: self._vector(text) for text in texts if text}):
            return [NO_MEANING] * len(texts)
        site = unit(self._site)
        topic, general = self._topic - (self._topic @ site) * site, self._contents + _SITE_SHARE * site
        cosines = np.inner([*vectors.values()], [topic, self._relevant, general]).tolist()
        meanings = dict(zip(vectors, map(AnchorMeaning._make, cosines), strict=True))
        return [meanings.get(text, NO_MEANING) for text in texts]

    def learn(self, pages: Mapping[str, PageFeatures], scores: Mapping[str, float]) -> None:
        """Finds the direction from the job's other pages to its relevant ones. Both are by URL."""
        if read := [url for url, page in pages.items() if len(page.vector) and url in scores]:
            weights = np.array([scores[url] for url in read], np.float32)
            vectors = np.array([pages[url].vector for url in read], np.float32)
            self._relevant = weights.max() * unit((weights - weights.mean()) @ vectors)

    def _encode(self, text: str) -> Vectors:
        vector = self._model.encode(self._model.table.tokenize(text)[:MAX_TOKENS])
        self._texts += 1
        self._site += vector / (1 + self._texts / _SITE_TEXTS) ** 2
        return vector
