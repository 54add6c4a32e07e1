"""Takes the user's judgements of pages, and names the pages that would teach most."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.embeddings import StoredEmbedding
from tucuxi_scrapy.job.judgements import APPLIED_FACT, Judgement, JudgementStore
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.writer import JobBusyError, JobWriter
from tucuxi_scrapy.operations.answers import Answers, read_answers
from tucuxi_scrapy.relevance.asking import most_telling
from tucuxi_scrapy.relevance.judged_scores import apply_judgements, corrected_pages, correction_of
from tucuxi_scrapy.tables.table import Table
from tucuxi_scrapy.web.prefixes import typed_url

MAX_ASKED = 200
WAIT_SECONDS = 20.0  # for the process that holds a job to take judgements up


class Judged(NamedTuple):
    changed: int
    unknown: list[str]  # URLs that are no pages of the jobs
    is_applied: bool  # or another process holds a job, and has not yet scored it again


def judge(folders: list[Path], answers: Answers) -> Judged:
    """Every job gets every judgement, so that the workers of a crawl score alike."""
    with Jobs(folders) as jobs:
        _require_embeddings(jobs)
        stores = [JudgementStore(job) for job in jobs.jobs]
        known = {each.url: each for store in stores for each in store.judgements()}
        given, withdrawn, unknown = dict[str, Judgement](), set[str](), []
        for url, relevant in answers.items():
            if not (judgement := _judgement_of(jobs, url) or known.get(url)):
                unknown.append(url)
            elif relevant is None:
                withdrawn.add(judgement.url)
            else:
                given[judgement.url] = judgement._replace(relevant=relevant, origin="user")
    if unknown and len(unknown) == len(answers):
        raise InputError(
            f"{unknown[0][:200]} is not a page of {folders[0]}; take URLs from its `pages` table."
        )
    changed = set[str]()
    for store in stores:
        before = store.verdicts()
        new = {url: each for url, each in given.items() if before.get(url) != each.relevant}
        gone = {url for url in withdrawn if before.get(url) is not None}
        if new or gone:
            store.record(new.values(), gone)
        changed |= new.keys() | gone
    applied = [_apply(folder) for folder in folders]
    return Judged(len(changed), unknown, all(applied))


def pages_to_ask(jobs: Jobs, count: int) -> Table:
    """With an empty column `relevant`, to be filled in."""
    if not 1 <= count <= MAX_ASKED:
        raise InputError(f"Cannot ask about {count} pages; give a number from 1 to {MAX_ASKED}.")
    _require_embeddings(jobs)
    correction = correction_of(jobs.jobs[0])
    places, log_odds, languages = [], [], []
    for job in jobs.jobs:
        for pages, corrected in corrected_pages(job, correction):
            for page, value in zip(pages, corrected.tolist(), strict=True):
                if page.url not in correction.verdicts and not jobs.is_superseded(job, page.url):
                    places.append((job, page.id))
                    log_odds.append(value)
                    languages.append(page.language)

    def embedding_of(position: int) -> StoredEmbedding:
        job, page = places[position]
        embedding = job.embedding(page)
        assert embedding
        return embedding

    chosen = most_telling(correction, np.array(log_odds), np.array(languages), embedding_of, count)
    stored = (job.page_by_id(page) for job, page in map(places.__getitem__, chosen))
    columns = {"url": str, "relevant": bool, "title": str, "language": str, "score": float}
    return Table(columns, [page._asdict() | {"relevant": None} for page in stored if page])


def check_answers_were_taken(jobs: Jobs, file: Path) -> None:
    """Before new questions are written over the file."""
    try:
        answers = read_answers(file) if file.is_file() else {}
    except InputError:
        return
    taken = JudgementStore(jobs.jobs[0]).verdicts()
    if any(jobs.has_page(url) and taken.get(url) != answer for url, answer in answers.items()):
        raise InputError(
            f"{file} holds answers that the job lacks; run `tucuxi judge JOB {file}`, or name another file."
        )


def verdicts_of(job: Job) -> dict[str, bool | None] | None:
    """None for a job that cannot be judged."""
    return JudgementStore(job).verdicts() if job.has_embeddings() else None


def _require_embeddings(jobs: Jobs) -> None:
    for job in jobs.jobs:
        if job.count_pages() and not job.has_embeddings():
            raise InputError(
                f"{job.folder} was not scored with the measure hybrid, which judgements teach; "
                "run `tucuxi rescore JOB THESAURUS -a measure=hybrid` first."
            )


def _judgement_of(jobs: Jobs, url: str) -> Judgement | None:
    """Its verdict is still to be set."""
    if not (found := _find(jobs, url)):
        return None
    job, page = found
    embedding = job.embedding(page.id)
    return embedding and Judgement(page.url, True, page.language or "", embedding)


def _find(jobs: Jobs, url: str) -> tuple[Job, StoredPage] | None:
    """Also by a URL that was typed loosely, or that redirected to the page."""
    passed, target = set(), url if jobs.has_page(url) else typed_url(url)
    while target and target not in passed:
        if found := jobs.find_page(target):
            return found
        passed.add(target)
        target = next(filter(None, [job.redirect_target(target) for job in jobs.jobs]), None)
    return None


def _apply(folder: Path) -> bool:
    """Scores the job again, or waits for the process that holds it to do so."""
    with Job(folder) as job:
        revision, deadline = JudgementStore(job).revision(), time.monotonic() + WAIT_SECONDS
    while True:
        with Job(folder) as job:
            if job.fact(APPLIED_FACT, 0) >= revision:
                return True
        if time.monotonic() > deadline:
            return False
        with suppress(JobBusyError), JobWriter(folder) as writer:
            apply_judgements(writer)
            writer.commit()
            return True
