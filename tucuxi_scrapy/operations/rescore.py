"""Scores a stored job against another thesaurus, with no fetching."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tucuxi_scrapy.crawling.links.orders import as_parent
from tucuxi_scrapy.crawling.manifest.recording import begin_run, end_rescoring, rescoring_setup
from tucuxi_scrapy.crawling.standalone.rescoring import scored_again
from tucuxi_scrapy.crawling.startup.arguments import GIVEN_TOPIC_FACT, ScoringArguments
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.job.judgements import APPLIED_FACT, JudgementStore
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.relevance.hybrid.scorer import HybridScorer
from tucuxi_scrapy.relevance.job_scores.stored import EARLIER_FACT, FINAL_FACT, store_final_scores
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.strategies import learned
from tucuxi_scrapy.strategies.options import LinkOptions
from tucuxi_scrapy.utils.registry import HasSettings
from tucuxi_scrapy.utils.terminal import counted


def rescoring_arguments(
    folders: Iterable[Path], given: Mapping[str, str], settings: HasSettings | None
) -> ScoringArguments:
    """What is not given is as in the first job with scores. An empty value goes back to the default."""
    with Jobs(folders, scored_alike="none") as jobs:
        scored = next((job for job in jobs.jobs if job.fact("thesaurus")), None)
        kept = ScoringOptions.model_validate(scored.fact("scoring", {})).model_dump() if scored else {}
        if scored and given.get("measure", kept["measure"]) == kept["measure"]:  # each has its own scale
            kept["threshold"] = scored.threshold
    values = {name: value for name, value in {**kept, **given}.items() if value not in (None, "")}
    return ScoringArguments.check(values, settings)


def with_own_topic(folder: Path, given: Mapping[str, str], settings: HasSettings | None) -> ScoringArguments:
    """To change a job's threshold or measure alone."""
    with Job(folder) as job:
        thesaurus, scoring = job.fact("thesaurus"), job.fact("scoring", {})
    if not thesaurus:
        raise InputError(f"{folder} has no topic; name a thesaurus after it.")
    arguments = rescoring_arguments([folder], {**given, "thesaurus": str(folder)}, settings)
    arguments = arguments.continuing(thesaurus, scoring)
    arguments.keep_stored_topic()
    return arguments


def rescore(job: JobWriter, arguments: ScoringArguments, settings: HasSettings | None) -> Iterator[None]:
    """Yields after each page, and commits after the last, so that the job has old scores or new ones.

    The waiting links of a focused crawl are ranked again, so that it can go on with the new thesaurus.
    Judgements count if they were made for this thesaurus; the others are kept for theirs.
    """
    if missing := job.count_pages_without_content():
        raise InputError(
            f"{job.folder} lacks the content of {counted(missing, 'page')}; "
            "refresh it with -a content=true -a refresh=all."
        )
    begin_run(job, rescoring_setup(arguments))
    frontier = SqliteFrontier(job.frontier_connection)
    unranked = {link.url: link for link in frontier.withdraw()}
    stored = job.fact("arguments", {})
    options = LinkOptions(**{name: stored[name] for name in LinkOptions.model_fields.keys() & stored})
    scorer, waiting = arguments.page_scorer, set(unranked)
    strategy = options.make_strategy(frontier, scorer, arguments.least_score, settings)
    for name, value in arguments.scoring_facts().items():
        job.set_fact(name, value)
    if isinstance(scorer, HybridScorer):
        JudgementStore(job).add_new(scorer.examples)
    for stored_page, page in scored_again(
        job, list(job.stored_pages()), arguments, with_anchors=bool(waiting)
    ):
        job.set_score(stored_page.id, page)
        job.set_features(stored_page.id, page.features)
        urls = [url for url in page.anchors if url in waiting]
        links = strategy.rank(as_parent(Link(page.url, depth=page.depth), page, urls), urls)
        frontier.add(links)
        for link in links:
            unranked.pop(link.url, None)
        yield
    frontier.add([link._replace(priority=0.0) for link in unranked.values()])
    job.set_fact(APPLIED_FACT, 0)
    job.set_fact(FINAL_FACT, None)
    job.set_fact(EARLIER_FACT, None)
    if isinstance(scorer, HybridScorer):
        store_final_scores(job)
        if waiting:
            strategy.reconsider(job.scores())
    job.set_fact("threshold", arguments.least_score)
    if not job.fact("shared"):  # a worker's links, and what it learned, are in Redis
        job.set_fact(learned.FACT, learned.copy_learned(frontier, options.strategy))
    if arguments.topic_as_given:
        job.set_fact(GIVEN_TOPIC_FACT, arguments.topic_as_given)
    end_rescoring(job)
    job.commit()
