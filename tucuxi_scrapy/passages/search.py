"""Searches the passages of one or more jobs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.passages.collection import PassageCollection
from tucuxi_scrapy.passages.index import PassageIndex
from tucuxi_scrapy.passages.query import SOURCE_WEIGHT, KnownSource, Query, question
from tucuxi_scrapy.passages.ranking import PassageCandidate, PassageRanker, anchor_of_answer
from tucuxi_scrapy.passages.sources import expansion_words
from tucuxi_scrapy.texts.store import TextStore
from tucuxi_scrapy.utils.terminal import tracked
from tucuxi_scrapy.web.urls.normalising import with_anchor

MAX_TOP = 1_000


class Passage(NamedTuple):
    url: str
    text: str
    heading: str | None
    score: float  # comparable within one query
    urls: list[str]  # `url`, then the other pages that have this text or nearly
    document: str | None = None  # the URL of its document's entry page
    document_title: str | None = None
    link: str = ""  # `url`, with the anchor of the row, item or section that answers
    headings: Sequence[str] = ()  # from the outermost to `heading`


def search(jobs: Jobs, query: str | Query, top: int = 10, *, words_only: bool = False) -> list[Passage]:
    """The best passages first, with their documents. The indexes are brought up to date first."""
    with Searcher(jobs, words_only=words_only) as searcher:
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
        self,
        jobs: Jobs,
        sources: Sequence[KnownSource] = (),
        source_weight: float = SOURCE_WEIGHT,
        *,
        words_only: bool = False,
    ) -> None:
        self._jobs = jobs
        jobs.require_content()
        model = None if words_only else _model()
        self._indexes = list(map(_updated_index, jobs.jobs))
        self._collection = PassageCollection(self._indexes, model)
        self._replaced = [job.history.replaced_pages() for job in jobs.jobs]
        self._ranker = PassageRanker(self._collection, model, self._is_superseded)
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
        if not asked:  # the model would find something near even to a lone quotation mark
            return []
        ranked = self._ranker.rank(Query(text, {**self._added, **asked}), top)
        return [self._passage(text, score, candidate) for score, candidate in ranked]

    def _passage(self, query: str, score: float, candidate: PassageCandidate) -> Passage:
        url, title, _, _, headings, text = candidate.fragment
        urls = list(dict.fromkeys(self._collection.fragment(copy).url for copy in candidate.copies))
        heading = headings[-1] if headings else title
        link = with_anchor(url, anchor_of_answer(query, candidate))
        return Passage(url, text, heading, round(score, 4), urls, link=link, headings=list(headings))

    def _is_superseded(self, number: int) -> bool:
        job = self._collection.job_of(number)
        if self._replaced[job] and self._collection.page_of(number) in self._replaced[job]:
            return True
        return job > 0 and self._jobs.is_superseded(
            self._jobs.jobs[job], self._collection.fragment(number).url
        )


def _model() -> EmbeddingModel:
    try:
        return load_model()
    except TucuxiError as error:
        reason = str(error).partition(", or add -a")[0].rstrip(".")  # that advice is for a crawl
        raise TucuxiError(f"{reason}, or search with `tucuxi passages --words-only`.") from error


def _updated_index(job: Job) -> PassageIndex:
    texts, index = TextStore(job), PassageIndex(job)
    if count := job.count_contents(after=index.last_page):
        texts.update()
        index.add(tracked(texts.since(index.last_page), "Indexing passages", count))
    return index
