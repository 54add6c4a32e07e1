"""Why a crawl is not running, and whether it has more to do."""

from typing import Literal, NamedTuple

from tucuxi_scrapy.crawling.patience import OUT_OF_PATIENCE
from tucuxi_scrapy.job.naming import ADDED_SEEDS
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import OUT_OF_TIME, Status
from tucuxi_scrapy.operations.steering import arguments_model

Cause = Literal["no pages", "page limit", "patience", "time", "killed", "stopped", "new seeds", "complete"]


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
    added = job.folder / ADDED_SEEDS
    has_new_seeds = added.exists() and added.stat().st_mtime > (status.updated_at or 0)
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
        return Ending("page limit", True)
    if has_new_seeds:
        return Ending("new seeds", True)
    return Ending("complete", bool(status.failed or status.queued))  # another run tries those again


def state_text(job: Job, status: Status) -> str:
    """The state, with its reason."""
    ending = ending_of(job, status)
    reason = "max_pages reached" if ending and ending.cause == "page limit" else status.reason
    return f"{status.state} ({reason})" if reason else status.state
