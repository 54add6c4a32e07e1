"""Searches the passages of one or more jobs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.passages.collection import PassageCollection
from tucuxi_scrapy.passages.index import PassageIndex
from tucuxi_scrapy.passages.proximity import WEIGHTS, proximity_features
from tucuxi_scrapy.passages.query import SOURCE_WEIGHT, KnownSource, Query, question
from tucuxi_scrapy.passages.sources import expansion_words
from tucuxi_scrapy.texts.store import TextStore
from tucuxi_scrapy.utils.terminal import tracked

MAX_TOP = 1_000
CANDIDATES = 30  # at least so many fragments are reranked


class Passage(NamedTuple):
    url: str
    text: str
    heading: str | None
    score: float  # comparable within one query
    urls: list[str]  # `url`, then the other pages that have this text or nearly
    document: str | None = None  # the URL of its document's entry page
    document_title: str | None = None


def search(jobs: Jobs, query: str | Query, top: int = 10) -> list[Passage]:
    """The best passages first, with their documents. The indexes are brought up to date first."""
    with Searcher(jobs) as searcher:
        return with_documents(jobs, [searcher.search(query, top)])[0]


def with_documents(jobs: Jobs, answers: Sequence[list[Passage]]) -> list[list[Passage]]:
    from tucuxi_scrapy.documents.store import entry_of

    urls = sorted({passage.url for answer in answers for passage in answer})
    entries = entry_of(jobs, urls) if urls else {}

    def completed(passage: Passage) -> Passage:
        entry, title = entries.get(passage.url, (passage.url, None))
        return passage._replace(document=entry, document_title=title)

    return [list(map(completed, answer)) for answer in answers]


def check_top(top: int) -> None:
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"Cannot give {top} passages for a query; ask for 1 to {MAX_TOP:,}.")


class Searcher:
    """For many queries on the jobs as they stand now."""

    def __init__(
        self, jobs: Jobs, sources: Sequence[KnownSource] = (), source_weight: float = SOURCE_WEIGHT
    ) -> None:
        self._jobs = jobs
        self._indexes = list(map(_updated_index, jobs.jobs))
        self._collection = PassageCollection(self._indexes)
        words = expansion_words(sources, self._collection, jobs.has_page)
        self._added = {word: source_weight * weight for word, weight in words.items() if source_weight}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for index in self._indexes:
            index.close()

    def search(self, query: str | Query, top: int = 10) -> list[Passage]:
        check_top(top)
        text, asked = question(query) if isinstance(query, str) else query
        words = {**self._added, **asked}
        bm25 = self._collection.scores(words)
        groups = self._best_groups(bm25, max(top, CANDIDATES))
        if not groups:
            return []
        numbers = list(groups)
        fragments = list(map(self._collection.fragment, numbers))
        scores = bm25[numbers] / bm25[numbers[0]]
        scores += proximity_features(words, text, fragments, self._collection) @ np.array(WEIGHTS)
        passages = []
        for rank in np.argsort(-scores, kind="stable")[:top]:
            url, title, heading, _, text = fragments[rank]
            urls = dict.fromkeys(self._collection.fragment(copy).url for copy in groups[numbers[rank]])
            passages.append(Passage(url, text, heading or title, round(float(scores[rank]), 4), list(urls)))
        return passages

    def _best_groups(self, scores: NDArray[np.float64], count: int) -> dict[int, list[int]]:
        """The best fragments that are no near-duplicates of better ones, each with its near-duplicates."""
        groups: dict[int, list[int]] = {}
        taken: set[int] = set()
        found = np.flatnonzero(scores > 0)
        for number in map(int, found[np.argsort(-scores[found], kind="stable")]):
            if number in taken or self._is_superseded(number):
                continue
            copies = self._collection.copies(number)
            representative = next((copy for copy in copies if copy in groups), number)
            new = [copy for copy in copies if copy not in taken and not self._is_superseded(copy)]
            groups.setdefault(representative, []).extend(new)
            taken.update(new)
            if len(groups) == count:
                break
        return groups

    def _is_superseded(self, number: int) -> bool:
        job = self._collection.job_of(number)
        return job > 0 and self._jobs.is_superseded(
            self._jobs.jobs[job], self._collection.fragment(number).url
        )


def _updated_index(job: Job) -> PassageIndex:
    texts, index = TextStore(job), PassageIndex(job)
    if count := job.count_contents(after=index.last_page):
        texts.update()
        index.add(tracked(texts.since(index.last_page), "Indexing passages", count))
    return index
