"""Fetches a few pages for a command, with the manners of any crawl."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scrapy.http import HtmlResponse, Response
from scrapy.settings import Settings

from tucuxi_scrapy.crawl import Crawl
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.files import read_bytes
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.running import run_crawl
from tucuxi_scrapy.spider import ProfileSpider
from tucuxi_scrapy.web.urls import normalise


class FetchSpider(ProfileSpider):
    name = "fetch"
    follow = False
    content = False
    custom_settings: dict[str, Any] = {"TUCUXI_PROGRESS": False}  # noqa: RUF012
    responses: dict[str, Response] | None = None  # the caller's, to be filled

    def parse(self, response: Response, **kwargs: Any) -> None:
        assert self.responses is not None
        self.responses[response.url] = response


def fetch(sources: Iterable[str], settings: Settings) -> dict[str, Response]:
    """The page at each URL, or in each saved file. A process can fetch once."""
    urls = {source: normalise(source) for source in sources}
    pages = {source: _open(Path(source)) for source, url in urls.items() if url is None}
    if wanted := {source: url for source, url in urls.items() if url}:
        fetched = _download(set(wanted.values()), settings)
        pages |= {source: fetched[url] for source, url in wanted.items()}
    return pages


def _open(path: Path) -> Response:
    if not path.exists():
        raise InputError(f"{path} is neither an http(s) URL nor a file that exists; check its spelling.")
    return HtmlResponse(path.absolute().as_uri(), body=read_bytes(path))


def _download(urls: set[str], settings: Settings) -> dict[str, Response]:
    responses: dict[str, Response] = {}
    with TemporaryDirectory() as folder:
        crawler = run_crawl(settings, FetchSpider, seeds=sorted(urls), job=folder, responses=responses)
        with Jobs([Crawl.of(crawler).job.folder]) as jobs:
            moves = jobs.redirects()
            failures = {row["url"]: row["reason"] for row in jobs.failures()}
    for url in urls:
        end = moves.get(url, url)
        if end not in responses:
            raise TucuxiError(f"Could not fetch {url} ({failures.get(end, 'stopped')}).")
        responses[url] = responses[end]
    return responses
