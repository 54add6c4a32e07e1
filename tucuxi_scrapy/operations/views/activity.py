"""What a crawl has done of late, and what it will do next."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from tucuxi_scrapy.frontier.trap_detector import OVER_BUDGET
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.operations.stored_scoring import JobScoring
from tucuxi_scrapy.thesaurus.model import Thesaurus

if TYPE_CHECKING:
    from tucuxi_scrapy.relevance.explanation import Term

SHOWN = 8  # of each list
RECENT_PAGES = 1000
RECENT_FAILURES = 5000
TRAP_REASONS = (
    "calendar",
    "endless",
    OVER_BUDGET,
    "repeating",
    "too many",
    "over-long",
    "query escaped",
)


class RelevantPage(NamedTuple):
    url: str
    title: str
    terms: list["Term"]  # of the thesaurus, for which the page has evidence


class Activity(NamedTuple):
    topic: list[str]  # the weightiest terms of its thesaurus
    latest: RelevantPage | None
    queue: list[str] | None  # the best waiting URLs; None for a worker, whose frontier is in Redis
    traps: list[tuple[str, str]]  # URLs with their reasons
    failures: list[tuple[str, str]]


def recent_activity(job: Job) -> Activity:
    failures = job.latest_failures(RECENT_FAILURES)
    return Activity(
        topic=_main_terms(stored) if (stored := job.fact("thesaurus")) else [],
        latest=_latest_relevant(job),
        queue=None if job.fact("shared") else job.frontier.best_waiting(SHOWN),
        traps=[(url, reason) for url, reason in failures if reason.startswith(TRAP_REASONS)][:SHOWN],
        failures=[(url, reason) for url, reason in failures if not reason.startswith(TRAP_REASONS)][:SHOWN],
    )


def understood_topic(job: Job) -> list[str]:
    """Its description, example pages and terms with their senses, a line each."""
    from tucuxi_scrapy.thesaurus.summary import summary_lines

    return list(summary_lines(Thesaurus.from_json(stored))) if (stored := job.fact("thesaurus")) else []


@lru_cache(maxsize=4)
def _main_terms(thesaurus: str) -> list[str]:
    concepts = sorted(Thesaurus.from_json(thesaurus).concepts, key=lambda concept: -concept.weight)
    terms = ["not " * concept.excluded + concept.term for concept in concepts[:SHOWN]]
    return terms + [f"and {len(concepts) - SHOWN:,} more"] * (len(concepts) > SHOWN)


def _latest_relevant(job: Job) -> RelevantPage | None:
    scoring = JobScoring.of(job)
    if scoring and (page := job.latest_relevant_page(among=RECENT_PAGES)) and (html := job.html(page.id)):
        return RelevantPage(page.url, page.title or page.url, _terms_on(scoring, page.url, html))
    return None


@lru_cache(maxsize=4)
def _terms_on(scoring: JobScoring, url: str, html: str) -> list["Term"]:
    from tucuxi_scrapy.web.html.page import parse_html

    page = parse_html(url, html)
    return [term for term in scoring.explain(page.blocks(), page.language).terms if term.evidence][:SHOWN]
