"""Brings a job's stored scores into line with its judgements."""

from collections.abc import Iterator
from itertools import islice

from tucuxi_scrapy.job.database import Database, EmbeddedPage
from tucuxi_scrapy.job.judgements import APPLIED_FACT, JudgementStore
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.relevance.judgements import Correction, Numbers, to_scores

_BATCH = 500  # pages


def correction_of(job: Database) -> Correction:
    return Correction(JudgementStore(job).judgements())


def added_by_judgements(job: Database, url: str) -> float:
    """To the log-odds of a stored page. One that was itself judged scores 1 or 0 whatever this is."""
    if (page := job.page(url)) and (embedding := job.embedding(page.id)):
        return correction_of(job).added(embedding, page.language or "")
    return 0.0


def corrected_pages(job: Database, correction: Correction) -> Iterator[tuple[list[EmbeddedPage], Numbers]]:
    """Batches of pages, with their log-odds."""
    pages = job.embedded_pages()
    while batch := list(islice(pages, _BATCH)):
        yield batch, correction.log_odds([(page.embedding, page.language) for page in batch])


def apply_judgements(job: JobWriter) -> Correction:
    """The caller commits."""
    store = JudgementStore(job)
    job.set_fact(APPLIED_FACT, store.revision())  # first, so that one made meanwhile is applied again
    correction, scores = Correction(store.judgements()), dict[int, float]()
    for pages, log_odds in corrected_pages(job, correction):
        for page, score in zip(pages, to_scores(log_odds).tolist(), strict=True):
            scores[page.id] = round(float(correction.verdicts.get(page.url, score)), 6)
    job.set_judged_scores(scores, store.verdicts())
    return correction
