"""Takes the user's judgements of pages, and names the pages that would teach most."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.crawling.standalone.rescoring import add_missing_features_in
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.judgements import APPLIED_FACT, Judgement, JudgementStore
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.sampling import answered_part, draw_sample
from tucuxi_scrapy.job.writer import JobBusyError, JobWriter
from tucuxi_scrapy.operations.answers import Answers, read_answers
from tucuxi_scrapy.relevance.job_scores.stored import model_of, store_final_scores
from tucuxi_scrapy.tables.cells import Table
from tucuxi_scrapy.utils.shell import command_line
from tucuxi_scrapy.web.urls.prefixes import typed_url

MAX_ASKED = 200
MIN_SAMPLE, MAX_SAMPLE = 3, 10_000
WAIT_SECONDS = 20.0  # for the process that holds a job to take judgements up


class Judged(NamedTuple):
    changed: int
    unknown: list[str]  # URLs that are no pages of the jobs
    is_applied: bool  # or another process holds a job, and has not yet scored it again


def judge(folders: list[Path], answers: Answers) -> Judged:
    """Every job gets every judgement, so that the workers of a crawl score alike."""
    add_missing_features_in(folders)
    with Jobs(folders) as jobs:
        _require_hybrid(jobs)
        stores = [JudgementStore(job) for job in jobs.jobs]
        known = {each.url: each for store in stores for each in store.judgements(with_withdrawn=True)}
        standing = {
            url for store in stores for url, verdict in store.verdicts().items() if verdict is not None
        }
        given, withdrawn, unknown = dict[str, Judgement](), set[str](), []
        for url, relevant in answers.items():
            if not (judgement := _judgement_of(jobs, url) or known.get(url)):
                unknown.append(url)
            elif relevant is None:
                withdrawn.add(judgement.url)
            else:
                given[judgement.url] = judgement._replace(relevant=relevant, origin="user")
        for page in answered_part(stores[0].sample(), standing - withdrawn | given.keys()):
            if page.url in given:
                given[page.url] = given[page.url]._replace(origin="sample")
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
    from tucuxi_scrapy.relevance.job_scores.asking import most_telling

    if not 1 <= count <= MAX_ASKED:
        raise InputError(f"Cannot ask about {count} pages; give a number from 1 to {MAX_ASKED}.")
    _require_hybrid(jobs)
    if old := [job.folder for job in jobs.jobs if job.count_pages() and not job.has_features()]:
        raise InputError(
            f"{old[0]} was scored by an earlier release and kept no content; "
            "refresh it with -a content=true -a refresh=all."
        )
    listings = {page["url"] for page in jobs.pages() if page["kind"] == "listing"}
    found = map(jobs.find_page, most_telling(model_of(jobs.jobs), listings, count))
    columns = {"url": str, "relevant": bool, "title": str, "language": str, "score": float}
    return Table(columns, [page._asdict() | {"relevant": None} for _, page in filter(None, found)])


def pages_to_sample(jobs: Jobs, count: int) -> Table:
    """As `pages_to_ask`, but with the answers that the jobs have, and with no score to sway the others."""
    if not MIN_SAMPLE <= count <= MAX_SAMPLE:
        raise InputError(f"Cannot sample {count} pages; give a number from {MIN_SAMPLE} to {MAX_SAMPLE:,}.")
    _require_hybrid(jobs)
    stores = [JudgementStore(job) for job in jobs.jobs]
    # Listings are no near misses, whatever their scores.
    content, listings = list[tuple[str, bool]](), list[tuple[str, bool]]()
    for page in jobs.pages():
        (listings if page["kind"] == "listing" else content).append((page["url"], bool(page["relevant"])))
    sample = draw_sample(content + listings, count)
    for store in stores:
        store.set_sample(sample)
    verdicts, found = stores[0].verdicts(), (jobs.find_page(each.url) for each in sample)
    rows = [page._asdict() | {"relevant": verdicts.get(page.url)} for _, page in filter(None, found)]
    return Table({"url": str, "relevant": bool, "title": str, "language": str}, rows)


def judged_pages(job: Job) -> Table:
    """As `judge` takes them back, and by URL, which no answer changes. `relevant` is empty if withdrawn."""
    store = JudgementStore(job)
    judged, verdicts = store.judgements(with_withdrawn=True), store.verdicts()
    rows = [
        {
            "url": url,
            "relevant": verdicts[url],
            "title": (page := job.page(url)) and page.title,
            "origin": origin,
        }
        for url, origin in sorted((each.url, each.origin) for each in judged)
    ]
    return Table({"url": str, "relevant": bool, "title": str, "origin": str}, rows)


def check_answers_were_taken(jobs: Jobs, file: Path) -> None:
    """Before new questions are written over the file."""
    try:
        answers = read_answers(file) if file.is_file() else {}
    except InputError:
        return
    taken = JudgementStore(jobs.jobs[0]).verdicts()
    if any(jobs.has_page(url) and taken.get(url) != answer for url, answer in answers.items()):
        command = command_line("judge", *(job.folder for job in jobs.jobs), file)
        raise InputError(f"{file} holds answers that the job lacks; run `{command}`, or name another file.")


def verdicts_of(job: Job) -> dict[str, bool | None] | None:
    """None for a job that cannot be judged."""
    return JudgementStore(job).verdicts() if _is_hybrid(job) else None


def _is_hybrid(job: Job) -> bool:
    return job.has_features() or job.fact("scoring", {}).get("measure") == "hybrid"


def _require_hybrid(jobs: Jobs) -> None:
    for job in jobs.jobs:
        if job.count_pages() and not _is_hybrid(job):
            topic = [] if job.fact("thesaurus") else ["THESAURUS"]
            raise InputError(
                f"{job.folder} was not scored with the measure hybrid, which judgements teach; "
                f"run `{command_line('rescore', job.folder, *topic, '-a', 'measure=hybrid')}` first."
            )


def _judgement_of(jobs: Jobs, url: str) -> Judgement | None:
    """Its verdict is still to be set."""
    if not (found := _find(jobs, url)):
        return None
    job, page = found
    return Judgement(page.url, True, job.features(page.url))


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
            store_final_scores(writer)
            writer.commit()
            return True
