"""The pages that a command is given: URLs, saved files, or whole jobs."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy.http import Response, TextResponse
from scrapy.settings import Settings

from tucuxi_scrapy.errors import InputError

if TYPE_CHECKING:
    from tucuxi_scrapy.wrappers.page import PageMarkup


def text_of(response: Response, source: str) -> str:
    if not isinstance(response, TextResponse):
        raise InputError(f"{source} is not an HTML page; name one that is.")
    return response.text


def pages_in(sources: list[str], settings: Settings) -> Iterator["PageMarkup"]:
    from tucuxi_scrapy.crawling.fetching import fetch
    from tucuxi_scrapy.job.reader import Jobs
    from tucuxi_scrapy.wrappers.page import PageMarkup

    folders = [source for source in sources if "://" not in source and Path(source).is_dir()]
    for source, response in fetch([source for source in sources if source not in folders], settings).items():
        yield PageMarkup(response.url, text_of(response, source))
    for folder in folders:
        with Jobs([Path(folder)]) as jobs:
            yield from (PageMarkup(url, html) for url, html in jobs.html_pages())
