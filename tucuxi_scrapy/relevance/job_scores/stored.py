"""Gives a job its final scores: those that follow from all its pages and judgements together."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.judgements import APPLIED_FACT, JudgementStore
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter

if TYPE_CHECKING:
    from tucuxi_scrapy.relevance.job_scores.model import JobModel

FINAL_FACT = "final scores"  # says which pages they are for; None while a crawl or a rescoring is under way
EARLIER_FACT = "earlier scores"  # the id of the last page that keeps the score of an earlier release


def has_final_scores(job: Database) -> bool:
    return _knows_neighbours(job) and job.fact(APPLIED_FACT, 0) == JudgementStore(job).revision()


def store_final_scores(job: JobWriter) -> None:
    """The caller commits."""
    store = JudgementStore(job)
    revision = store.revision()  # first, so that a judgement that is made meanwhile is applied again
    if revision != job.fact(APPLIED_FACT, 0) and (last := job.fact(EARLIER_FACT)):
        job.release_scores(last)  # a new judgement scores the whole job again
        job.set_fact(EARLIER_FACT, None)
    job.set_final_scores(model_of([job]).scores(), store.verdicts())
    job.set_fact(APPLIED_FACT, revision)
    job.set_fact(FINAL_FACT, _page_set(job))


def show_final_scores(jobs: Jobs) -> None:
    """For a job that is running or was killed, and for several that are read as one. None is changed."""
    scored = [job for job in jobs.jobs if job.has_features()]
    if scored[1:] or not all(map(has_final_scores, scored)):
        scores = list(model_of(scored).scores())
        verdicts = {url: each for job in scored[::-1] for url, each in JudgementStore(job).verdicts().items()}
        for job in scored:
            job.show_scores(scores, verdicts)


def model_of(jobs: Sequence[Database]) -> "JobModel":
    """A page or a judgement that several jobs have is taken from the first."""
    from tucuxi_scrapy.relevance.job_scores.model import JobModel

    pages = {url: page for job in jobs[::-1] for url, page in job.latest_features().items()}
    judgements = {each.url: each for job in jobs[::-1] for each in JudgementStore(job).judgements()}
    model = JobModel(pages, list(judgements.values()))
    if len(jobs) == 1 and _knows_neighbours(jobs[0]):
        model.neighbour_parts = list(map(jobs[0].score_parts().__getitem__, model.urls))
    return model


def _knows_neighbours(job: Database) -> bool:
    return bool(job.fact(FINAL_FACT) == _page_set(job))


def _page_set(job: Database) -> list[int]:
    return [job.last_page_id(), job.count_pages()]
