"""Finds the jobs that cannot be refreshed without a seed.

A WARC file may come from anyone, so its pages do not open a private address as the user's seeds do.
"""

import shlex

from tucuxi_scrapy.crawling.startup.stored_setup import IMPORTED_FACT
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.admission import INTERNAL
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.urls.hosts import is_internal_host
from tucuxi_scrapy.web.urls.normalising import host_of


def needed_seed(job: Database, seeds: Seeds) -> str | None:
    """A page to name, if a refresh would be refused all of them.

    That a name has a private address is known only once a refresh has looked it up.
    """
    if not job.fact(IMPORTED_FACT):
        return None
    shortest = None
    for url in (page.url for page in job.history.known_urls()):
        host = host_of(url)
        if host in seeds.trusted_hosts or not (
            is_internal_host(host) or INTERNAL in (job.failure(url) or "")
        ):
            return None
        shortest = min(shortest or url, url, key=len)
    return shortest


def require_named_host(job: Database, seeds: Seeds) -> None:
    if url := needed_seed(job, seeds):
        raise InputError(
            "The job's pages are at a private address, which is visited only if a seed names it; "
            f"add -a seeds={shlex.quote(url[:200])} if that is yours."
        )
