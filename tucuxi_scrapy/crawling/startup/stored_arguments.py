"""Completes a command that names an existing job with what that job holds, so that it needs no input file."""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tucuxi_scrapy.crawling.startup.arguments import Arguments, ScoringArguments, WrapperArguments
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.connections import FILE_NAME
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.utils.registry import HasSettings
from tucuxi_scrapy.web.auth.credentials import HIDDEN
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.urls.prefixes import Prefix

STARTING_POINTS = ("seeds", "warc", "search")
NOT_REPEATED = ("job", "refresh", "seeds", "thesaurus", "wrapper", "threshold", *ScoringOptions.model_fields)


def completed_arguments(
    model: type[Arguments], given: Mapping[str, Any], spider: str, settings: HasSettings
) -> Arguments:
    """Seeds, a thesaurus or a wrapper that are left out are the job's.

    So is every other argument, if the command names nothing to start from. An empty one is then unset.
    """
    if not given.get("job") or not _is_job_of(spider, folder := Path(str(given["job"]))):
        return model.check(given, settings)
    with Job(folder) as job:
        repeated = repeated_arguments(job, model)
        if given.get("refresh"):
            repeated.pop("warc", None)
        stored, repeats_all = job.fact("arguments", {}), _repeats_all(given)
        values = {name: stored[name] for name in ("thesaurus", "wrapper") if name in stored}
        if "thesaurus" in values and (repeats_all or "thesaurus" not in given):
            values |= _scoring_arguments(job)
        values |= (repeated if repeats_all else {}) | dict(given)
        arguments = model.check({n: v for n, v in values.items() if v != "" or n not in repeated}, settings)
        _use_stored_inputs(job, arguments, given)
    return arguments


def check_repeatable(model: type[Arguments], given: Mapping[str, Any], spider: str) -> None:
    """Refuses a command that leaves its seeds to a job which cannot supply them. Not for a worker."""
    if not _repeats_all(given) or given.keys() - model.model_fields.keys():  # such as a mistyped `seeds`
        return
    if not ((folder := Path(str(given["job"]))) / FILE_NAME).is_file():
        raise InputError(f"There is no job {folder}; correct the name, or add -a seeds=… to start a new one.")
    with Job(folder) as job:
        if (own := job.fact("run", {}).get("spider", spider)) != spider:
            raise InputError(f"{folder} is a job of the spider {own}; crawl with {own}, or name another job.")
        if job.fact("shared"):
            raise InputError(f"{folder} is a worker's job; give its whole command, with -s REDIS_URL=….")


def repeated_delay(given: Mapping[str, Any], spider: str) -> float | None:
    """A command that repeats the arguments of its job's latest run repeats the delay too."""
    if not _repeats_all(given) or not _is_job_of(spider, folder := Path(str(given["job"]))):
        return None
    with Job(folder) as job:
        return given_delay(job)


def given_delay(job: Job) -> float | None:
    """The DOWNLOAD_DELAY in the command of its latest run."""
    run = job.fact("run", {})
    return float(run["delay"]) if "DOWNLOAD_DELAY" in run.get("settings", ()) else None


def repeated_arguments(job: Job, model: type[Arguments]) -> dict[str, Any]:
    """Those of the job's latest run that differ from their defaults, but for its inputs and its scoring."""
    stored, fields = job.fact("arguments", {}), model.model_fields
    values = {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
    return {
        name: value
        for name, value in values.items()
        if name in fields and name not in NOT_REPEATED and value not in (None, fields[name].default)
    }


def had_logins(job: Job) -> bool:
    """Whether its seeds came with passwords, which no job keeps."""
    return job.fact("run", {}).get("has_logins") or HIDDEN in (job.fact("arguments", {}).get("seeds") or "")


def stored_seeds(job: Job) -> Seeds:
    seeds, rules = Seeds(), job.fact("seeds", {})
    seeds.is_foreign = rules.get("is_foreign", False)
    for batch in job.seed_batches():
        seeds.add([url for url in batch if url not in seeds], trusted=not seeds.is_foreign)
    seeds.accept, seeds.reject = (
        list(dict.fromkeys(Prefix(*rule) for rule in rules.get(kind, []))) for kind in ("accept", "reject")
    )
    return seeds


def _repeats_all(given: Mapping[str, Any]) -> bool:
    return bool(given.get("job")) and given.keys().isdisjoint(STARTING_POINTS)


def _is_job_of(spider: str, folder: Path) -> bool:
    """A worker's job lacks the seeds. What is wrong with a job is reported when it is opened to write."""
    with suppress(TucuxiError, sqlite3.Error, OSError, ValueError), Job(folder) as job:
        return job.fact("run", {}).get("spider") == spider and not job.fact("shared")
    return False


def _scoring_arguments(job: Job) -> dict[str, Any]:
    """As its pages are scored now, which `rescore` may have changed since its latest run."""
    options = ScoringOptions.model_validate(job.fact("scoring", {}))
    return options.model_dump(exclude_none=True) | {"threshold": job.threshold}


def _use_stored_inputs(job: Job, arguments: Arguments, given: Mapping[str, Any]) -> None:
    if "seeds" not in given:
        if had_logins(job):
            raise InputError(f"{job.folder} does not keep the passwords in its seeds; give the seeds again.")
        arguments.seed_list = stored_seeds(job)
    if isinstance(arguments, ScoringArguments) and "thesaurus" not in given:
        arguments.keep_stored_topic()
    if isinstance(arguments, WrapperArguments) and "wrapper" not in given:
        from tucuxi_scrapy.wrappers.wrapper import Wrapper

        arguments.learned_wrapper = Wrapper.from_json(json.dumps(job.fact("wrapper")), "The job's wrapper")
