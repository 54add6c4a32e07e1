"""Why the archive cannot give a page what it needs. A reason begins with its kind, up to the first colon."""

from collections.abc import Iterable

from tucuxi_scrapy.crawling.archive.holdings import Need
from tucuxi_scrapy.crawling.archive.warc_index import HeldCapture
from tucuxi_scrapy.crawling.verdicts import TOO_LARGE, describe_status
from tucuxi_scrapy.crawling.visit import POLICIES
from tucuxi_scrapy.frontier.base import LinkKind
from tucuxi_scrapy.job.reader import Job

NEVER_REQUESTED = "never requested"
LOST = "lost: the crawl got it, but the archive has no record of it"
UNREADABLE = "unreadable: its record is damaged, or too large to replay"
CIRCLE = "its redirects go in a circle"
BROKEN_AT_SOURCE = "broken on the site too"
_ABSENT = (404, 410)  # any other error may have been for the crawler alone, or for a moment
_TRUNCATIONS = {
    "length": f"truncated: {TOO_LARGE}",
    "time": "truncated: no complete reply within DOWNLOAD_TIMEOUT",
    "disconnect": "truncated: the reply was cut short",
}


def fault_of(capture: HeldCapture) -> str | None:
    """None if it is of use, as a redirect is too."""
    if capture.location:
        return None
    if capture.status >= 300:
        return describe_status(capture.status)
    if capture.status == 206:
        return "truncated: the host sent only a part"
    return _TRUNCATIONS.get(capture.truncated, "truncated") if capture.truncated else None


def fault_of_file(capture: HeldCapture) -> str | None:
    """Of what a page needs. If the site itself had no such file, the page replays as it was."""
    fault = fault_of(capture)
    return f"{BROKEN_AT_SOURCE}: {fault}" if capture.status in _ABSENT else fault


def why_absent(need: Need, jobs: Iterable[Job]) -> str:
    """For what has no capture at all."""
    failures = (job.failure(need.url) for job in jobs if need.method == "GET")
    if failure := next(filter(None, failures), None):
        return failure.removeprefix(POLICIES[LinkKind.REQUISITE].failure_prefix)
    if need.request and need.request.status:
        return LOST
    return (need.request and need.request.refusal) or NEVER_REQUESTED
