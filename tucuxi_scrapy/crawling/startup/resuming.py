"""Finds the job that a command continues, so that it goes on with that job's set-up."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from tucuxi_scrapy.crawling.startup.arguments import Arguments, ScoringArguments
from tucuxi_scrapy.crawling.startup.scrapy_settings import uses_redis
from tucuxi_scrapy.crawling.startup.stored_setup import StoredSetup
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.connections import FILE_NAME
from tucuxi_scrapy.job.naming import default_folders, scrapyd_folder, with_added
from tucuxi_scrapy.job.reader import Job

STARTING_POINTS = ("seeds", "warc", "search", "manifest")
_MAY_DIFFER = ("job", "measure")  # the measure is compared among the fixed facts


class Resumption(NamedTuple):
    arguments: Arguments
    folder: Path | None = None  # the unfinished job of a command that names none


def named_job(spider: Spider, settings: BaseSettings, *, is_external: bool) -> Path | None:
    """A worker that is added to a cluster has no job yet, and is set up as the first one."""
    own = (vars(spider).get("job") or settings["TUCUXI_JOB"]) if is_external else getattr(spider, "job", None)
    if not (name := own or settings["JOBDIR"]):
        return scrapyd_folder(spider.name, getattr(spider, "_job", None))
    folder = Path(str(name).strip())
    with suppress(OSError):
        is_in_cluster = folder.name.startswith("worker-") and (folder.parent / "scrapyd").is_dir()
        if is_in_cluster and not (folder / FILE_NAME).exists():
            return folder.with_name("worker-1")
    return folder


@contextmanager
def setup_in(folder: Path | None) -> Iterator[StoredSetup | None]:
    """None if it is no job yet. What is wrong with one is reported when it is opened to write."""
    with ExitStack() as stack:
        job = None
        with suppress(TucuxiError, sqlite3.Error, OSError, ValueError):
            if folder and (opened := stack.enter_context(Job(folder))).fact("run"):
                job = opened
        yield StoredSetup(job) if job else None


def check_starting_point(
    spider: str,
    model: type[Arguments],
    given: Mapping[str, Any],
    settings: BaseSettings,
    stored: StoredSetup | None,
) -> None:
    """Refuses a command that leaves its seeds to a job which cannot supply them. A worker needs none."""
    is_mistyped = given.keys() - model.model_fields.keys()
    folder = given.get("job", settings["JOBDIR"])
    if not folder or is_mistyped or uses_redis(settings) or given.keys() & STARTING_POINTS:
        return
    if not stored:
        if not Path(str(folder), FILE_NAME).is_file():
            raise InputError(
                f"There is no job {folder}; correct the name, or add -a seeds=… to start a new one."
            )
        Job(Path(str(folder))).close()  # which says what is wrong with it
    elif (own := stored.run.spider) != spider:
        raise InputError(f"{folder} is a job of the spider {own}; crawl with {own}, or name another job.")
    elif stored.job.fact("shared"):
        raise InputError(f"{folder} is a worker's job; add -s REDIS_URL=… as before.")


def find_resumption(crawler: Crawler, arguments: Arguments, stored: StoredSetup | None) -> Resumption:
    assert crawler.spider is not None
    spider, shared = crawler.spider.name, dict[str, Any]()
    if uses_redis(crawler.settings):
        from tucuxi_scrapy.crawling.startup.workers import shared_facts

        shared = shared_facts(crawler.settings, spider)
    if arguments.job or scrapyd_folder(spider, getattr(crawler.spider, "_job", None)):
        return Resumption(continuing(arguments, _scoring_facts(stored.job) if stored else shared))
    if uses_redis(crawler.settings) and not shared:
        return Resumption(arguments)
    return _same_command(continuing(arguments, shared), default_folders(spider), shared.get("id"))


def continuing(arguments: Arguments, facts: Mapping[str, Any]) -> Arguments:
    if isinstance(arguments, ScoringArguments) and facts.get("thesaurus"):
        return arguments.continuing(facts["thesaurus"], facts["scoring"])
    return arguments


def scoring_facts_of(folder: Path) -> dict[str, Any]:
    with setup_in(folder) as stored:
        return _scoring_facts(stored.job) if stored else {}


def _scoring_facts(job: Job) -> dict[str, Any]:
    return {name: value for name in ("thesaurus", "scoring") if (value := job.fact(name))}


def _same_command(arguments: Arguments, folders: Iterable[Path], crawl_id: str | None) -> Resumption:
    """By what a job has stored, as its folder's name depends on the measure and on Tucuxi's version."""
    for folder in folders:
        with suppress(TucuxiError, sqlite3.Error, OSError), Job(folder) as job:
            if job.fact("finished") or job.fact("shared") != crawl_id or not _has_arguments(job, arguments):
                continue
            resumed = continuing(arguments, _scoring_facts(job))
            is_alike = all(job.fact(name, value) == value for name, value in resumed.fixed_facts().items())
            if is_alike and (crawl_id or _has_seeds(job, resumed)):
                return Resumption(resumed, folder)
    return Resumption(arguments)


def _has_arguments(job: Job, arguments: Arguments) -> bool:
    stored = job.fact("arguments")
    return bool(stored) and all(
        stored[name] == value if name in stored else name not in arguments.model_fields_set
        for name, value in arguments.stored_values().items()
        if name not in _MAY_DIFFER
    )


def _has_seeds(job: Job, arguments: Arguments) -> bool:
    """Of a long list, its start is compared."""
    given = with_added(arguments.seed_list, job.folder)
    has_rules = json.loads(json.dumps(given.rules())).items() <= job.fact("seeds", {}).items()
    return has_rules and next(job.seed_batches(), []) == next(given.urls.batches(), [])
