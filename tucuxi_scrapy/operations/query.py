"""Answers queries on a model's sources, and looks after its cache."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from scrapy.settings import Settings

from tucuxi_scrapy.crawling.signing_in import identity_in
from tucuxi_scrapy.crawling.standalone.fetching import Fetcher
from tucuxi_scrapy.mediator.answering import Answer, answer, explain
from tucuxi_scrapy.mediator.cache import Cache
from tucuxi_scrapy.mediator.model import Model, read_model
from tucuxi_scrapy.operations.query_pages import WebPages
from tucuxi_scrapy.tables.output import keep_outputs_private
from tucuxi_scrapy.utils.terminal import counted


class QueryResult(NamedTuple):
    answer: Answer
    fetched: int  # pages
    unchanged: int  # pages that were revalidated


class CachedTable(NamedTuple):
    """One table's part of a local source."""

    source: int  # the local source's number, from 1
    table: str
    fields: list[str]
    pages: int
    fresh: int
    bytes: int  # of the whole local source
    queries: int
    most_asked: str


class CacheContents(NamedTuple):
    tables: list[CachedTable]
    fetched: int
    unchanged: int
    failed: set[str]  # the URLs that could not be refreshed


def run_query(model_file: Path, sql: str, settings: Settings, *, refresh: bool = False) -> QueryResult:
    """With `refresh`, every cached page counts as stale."""
    with _opened(model_file, settings, refresh) as (model, cache, pages):
        found = answer(model, sql, pages)
        cache.log(sql, pages.demands)
        cache.fit(_budget(model))
    return QueryResult(found, pages.fetched, pages.unchanged)


def why_incomplete(found: Answer) -> str | None:
    if found.lost:
        return (
            "The answer cannot be trusted, as most pages did not give what the query uses; "
            "mark the page named above, and run `tucuxi learn` again."
        )
    if failed := len(found.failures):
        return f"The answer is partial, as {counted(failed, 'page')} failed; run it again to retry."
    return None


def plan_query(model_file: Path, sql: str, settings: Settings, *, refresh: bool = False) -> list[str]:
    """The plan's lines. Nothing is fetched."""
    with _opened(model_file, settings, refresh) as (model, _, pages):
        return explain(model, sql, pages)


def inspect_cache(model_file: Path, settings: Settings, *, refresh: bool = False) -> CacheContents:
    """With `refresh`, every page that is kept is revalidated first."""
    tables, failed = [], set()
    with _opened(model_file, settings, refresh=True) as (model, cache, pages):
        for number, local in enumerate(cache.local_sources(_budget(model)), 1):
            [(most_asked, _)] = Counter(local.queries).most_common(1)
            for name, (urls, fields) in local.by_table().items():
                if not (source := model.sources.get(name)):
                    continue
                if refresh:
                    failed |= {url for url, page in pages.read(source, urls, fields).items() if page.failure}
                fresh = sum(entry.is_fresh for entry in cache.entries(source, urls, fields).values())
                figures = len(urls), fresh, local.size, len(local.queries)
                tables.append(CachedTable(number, name, sorted(fields), *figures, most_asked))
        cache.fit(_budget(model))
    return CacheContents(tables, pages.fetched, pages.unchanged, failed)


@contextmanager
def _opened(model_file: Path, settings: Settings, refresh: bool) -> Iterator[tuple[Model, Cache, WebPages]]:
    model = read_model(model_file, in_part=True)
    if identity := identity_in(settings):
        keep_outputs_private()
    with closing(Cache(model_file, identity)) as cache, Fetcher(settings, model.hosts) as fetcher:
        yield model, cache, WebPages(cache, fetcher, refresh=refresh)


def _budget(model: Model) -> int:
    return int(model.cache_mb * 2**20)
