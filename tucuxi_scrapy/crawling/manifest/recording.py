"""What a run says of itself in its job."""

import platform
import time
from dataclasses import replace
from importlib.metadata import version

from scrapy.settings import BaseSettings

from tucuxi_scrapy.crawling.audit.fetch_log import FETCH_ENDED, last_fetch
from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.patience import OUT_OF_PATIENCE
from tucuxi_scrapy.crawling.startup.arguments import (
    GIVEN_TOPIC_FACT,
    CheckedArguments,
    FocusedArguments,
    ScoringArguments,
)
from tucuxi_scrapy.crawling.startup.stored_settings import ONLY_MISSING, given_settings, may_be_stored
from tucuxi_scrapy.embedding.loading import MODEL, REVISION
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.judgements import JudgementStore
from tucuxi_scrapy.job.runs import RunKind, RunResult, RunSetup
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.version import __version__

# Other reasons for a stop name themselves.
_ENDINGS = {"shutdown": "stopped", OUT_OF_PATIENCE: "patience", FETCH_ENDED: "complete"}


def begin_run(job: JobWriter, setup: RunSetup) -> None:
    """The run before it may have been killed."""
    end_run(job, Status.last_in(job))
    verdicts = JudgementStore(job).verdicts().values() if job.fact("thesaurus") else ()
    job.runs.add(setup._replace(judgements=sum(verdict is not None for verdict in verdicts)))


def end_run(job: JobWriter, status: Status) -> None:
    if setup := job.runs.unended():
        job.runs.end(result_of(job, setup, status))


def end_rescoring(job: JobWriter) -> None:
    end_run(job, replace(Status.last_in(job), state="finished", reason=None, updated_at=time.time()))


def result_of(job: Database, setup: RunSetup, status: Status) -> RunResult:
    """Of a run that is over, by the last status that it wrote."""
    limit = setup.arguments.get("max_pages")
    if status.is_live:
        ending = "killed"
    elif status.state == "finished":
        is_at_limit = setup.kind != "fetch missing" and status.queued and limit and status.fetched >= limit
        ending = "max_pages" if is_at_limit else "complete"
    else:
        ending = _ENDINGS.get(status.reason or "shutdown", str(status.reason))
    changes = None
    if setup.kind == "fetch missing":
        fetches = last_fetch(job)
        changes = {"files fetched": fetches.fetched, "files still failing": len(fetches.failing)}
    elif setup.kind == "refresh" and (refresh := job.latest_refresh()):
        changes = refresh.found
        ending = "failed" if refresh.has_failed() and ending in ("complete", "max_pages") else ending
    counts = job.count_pages(), job.count_relevant(), status.queued, job.count_failures()
    return RunResult(status.updated_at, ending, *counts, changes, not job.unfinished_refresh())


def crawl_setup(crawl: Crawl, settings: BaseSettings, *, is_refresh: bool) -> RunSetup:
    arguments = crawl.arguments
    kind: RunKind = "import" if arguments.warc else "refresh" if is_refresh else "crawl"
    values = arguments.stored_values() | {"max_pages": crawl.frontier.max_pages, "render": crawl.render}
    queries = []
    if isinstance(arguments, FocusedArguments):
        values["threshold"], queries = arguments.least_score, arguments.search_queries
        values["thesaurus"] = crawl.job.fact(GIVEN_TOPIC_FACT) or values.get("thesaurus")
    if arguments.warc:  # in place of a pattern or a folder
        values["warc"] = " ".join(dict.fromkeys(source.path.name for source in arguments.warc_files.sources))
    given = {name: value for name, value in given_settings(settings).items() if value != ""}
    given.pop(ONLY_MISSING, None)
    return RunSetup(
        "fetch missing" if settings.getbool(ONLY_MISSING) else kind,
        values,
        {name: value if may_be_stored(name, value) else None for name, value in given.items()},
        _versions(arguments),
        None if arguments.warc else settings["USER_AGENT"],
        queries,
    )


def rescoring_setup(arguments: ScoringArguments) -> RunSetup:
    values = arguments.scoring.model_dump(mode="json") | {"threshold": arguments.least_score}
    values = {"thesaurus": arguments.topic_as_given} | values
    return RunSetup("rescore", values, {}, _versions(arguments), None, [])


def _versions(arguments: CheckedArguments) -> dict[str, str]:
    """The models that Tucuxi fits come with it, and have its version."""
    versions = {"tucuxi": __version__, "scrapy": version("scrapy"), "python": platform.python_version()}
    if isinstance(arguments, ScoringArguments):
        versions["wordnet"] = "3.0"
        if arguments.uses_model:
            versions["embedding_model"] = f"{MODEL}@{REVISION}"
    return versions
