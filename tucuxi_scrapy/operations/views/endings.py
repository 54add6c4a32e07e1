"""Why a crawl is not running, and whether it has more to do."""

from typing import Literal, NamedTuple

from tucuxi_scrapy.crawling.patience import OUT_OF_PATIENCE
from tucuxi_scrapy.job.naming import SEEDS_TAKEN_FACT, seeds_added_at
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import LEFT_OUT, OUT_OF_TIME, Status
from tucuxi_scrapy.operations.steering import arguments_model, state_asked_for

Cause = Literal[
    "no pages",
    "page limit",
    "patience",
    "time",
    "killed",
    "stopped",
    "new seeds",
    "refresh failed",
    "not compared",
    "complete",
]

_WORDS: dict[Cause, str] = {
    "no pages": "failed",
    "page limit": "page limit reached",
    "new seeds": "seeds waiting",
    "refresh failed": "refresh failed",
    "not compared": "nothing compared",
}
_REASONS: dict[Cause, str] = {
    "no pages": "no page was fetched",
    "page limit": "max_pages reached",
    "new seeds": "added seeds are waiting; resume it",
    "refresh failed": "no page could be refreshed",
    "not compared": "no page could be compared",
}


class Ending(NamedTuple):
    cause: Cause
    can_go_on: bool


def page_limit(job: Job, **changes: object) -> int | None:
    """The one of its latest run, which may be its profile's default."""
    model = arguments_model(job)
    return model.model_construct(**job.fact("arguments", {}) | changes).page_limit if model else None


def ending_of(job: Job, status: Status) -> Ending | None:
    """None while the crawl runs."""
    if status.is_live:
        return None
    has_new_seeds = seeds_added_at(job.folder) > job.fact(SEEDS_TAKEN_FACT, status.updated_at or 0)
    if status.state == "killed":
        return Ending("killed", True)
    if status.reason == OUT_OF_PATIENCE:
        return Ending("patience", True)
    if status.reason == OUT_OF_TIME:
        return Ending("time", True)
    if status.state == "stopped":
        return Ending("stopped", True)
    if not status.pages:
        return Ending("no pages", True)
    if (status.queued or has_new_seeds) and (limit := page_limit(job)) and status.fetched >= limit:
        return Ending(_refresh_fault(job) or "page limit", True)
    if has_new_seeds:
        return Ending("new seeds", True)
    can_go_on = bool(status.failed or status.queued or status.errors.get(LEFT_OUT))
    return Ending(_refresh_fault(job) or "complete", can_go_on)


def _refresh_fault(job: Job) -> Cause | None:
    """If the latest run was a refresh that tells nothing of the site."""
    refresh = job.latest_refresh() if job.fact("arguments", {}).get("refresh") else None
    if not (refresh and refresh.has_compared_nothing()):
        return None
    return "refresh failed" if refresh.has_failed() else "not compared"


def state_word(job: Job, status: Status) -> str:
    """The state, or what says more than "finished" or "running" does."""
    if ending := ending_of(job, status):
        return _WORDS.get(ending.cause, status.state)
    return state_asked_for(job.folder, status) or status.state


def state_text(job: Job, status: Status) -> str:
    """The state, with its reason."""
    ending = ending_of(job, status)
    reason = _REASONS.get(ending.cause) if ending else state_asked_for(job.folder, status)
    return f"{status.state} ({reason})" if (reason := reason or status.reason) else status.state
