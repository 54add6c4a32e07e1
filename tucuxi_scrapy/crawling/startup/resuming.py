"""Finds the job that a command continues, so that it goes on with that job's measure and example pages."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.startup.arguments import Arguments, ScoringArguments
from tucuxi_scrapy.crawling.startup.scrapy_settings import uses_redis
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.job.connections import FILE_NAME
from tucuxi_scrapy.job.controls import with_added
from tucuxi_scrapy.job.naming import default_folders, scrapyd_folder
from tucuxi_scrapy.job.reader import Job

_MAY_DIFFER = ("job", "measure")  # the measure is compared among the fixed facts


class Resumption(NamedTuple):
    arguments: Arguments
    folder: Path | None = None  # the unfinished job of a command that names none


def find_resumption(crawler: Crawler, arguments: Arguments) -> Resumption:
    assert crawler.spider is not None
    spider, shared = crawler.spider.name, dict[str, Any]()
    if uses_redis(crawler.settings):
        from tucuxi_scrapy.crawling.workers import shared_facts

        shared = shared_facts(crawler.settings, spider)
    if named := arguments.job or scrapyd_folder(spider, getattr(crawler.spider, "_job", None)):
        return Resumption(continuing(arguments, scoring_facts_of(named) or shared))
    if uses_redis(crawler.settings) and not shared:
        return Resumption(arguments)
    return _same_command(continuing(arguments, shared), default_folders(spider), shared.get("id"))


def continuing(arguments: Arguments, facts: Mapping[str, Any]) -> Arguments:
    if isinstance(arguments, ScoringArguments) and facts.get("thesaurus"):
        return arguments.continuing(facts["thesaurus"], facts["scoring"])
    return arguments


def scoring_facts_of(folder: Path) -> dict[str, Any]:
    """Empty if it is no job yet. What is wrong with one is reported when it is opened to write."""
    with suppress(TucuxiError, sqlite3.Error, OSError):
        if (folder / FILE_NAME).exists():
            with Job(folder) as job:
                return {name: value for name in ("thesaurus", "scoring") if (value := job.fact(name))}
    return {}


def _same_command(arguments: Arguments, folders: Iterable[Path], crawl_id: str | None) -> Resumption:
    """By what a job has stored, as its folder's name depends on the measure and on Tucuxi's version."""
    for folder in folders:
        with suppress(TucuxiError, sqlite3.Error, OSError), Job(folder) as job:
            if job.fact("finished") or job.fact("shared") != crawl_id or not _has_arguments(job, arguments):
                continue
            resumed = continuing(arguments, scoring_facts_of(folder))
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
