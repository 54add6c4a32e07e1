import argparse
from collections import Counter
from contextlib import closing
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.terminal import counted, print_table


class Command(base.Command):
    """Show the local sources that a model's cache keeps, or refresh them."""

    def syntax(self) -> str:
        return "MODEL [--refresh]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--refresh", action="store_true", help="revalidate every page that is kept")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.crawling.fetching import Fetcher
        from tucuxi_scrapy.mediator.cache import Cache
        from tucuxi_scrapy.mediator.model import read_model
        from tucuxi_scrapy.operations.query_pages import WebPages

        if len(args) != 1:
            raise UsageError("name one model")
        model, rows = read_model(Path(args[0])), []
        budget, failed = int(model.cache_mb * 2**20), set()
        with closing(Cache(Path(args[0]))) as cache, Fetcher(self.settings, model.hosts) as fetcher:
            pages = WebPages(cache, fetcher, refresh=True)
            for number, local in enumerate(cache.local_sources(budget), 1):
                [(question, _)] = Counter(local.queries).most_common(1)
                for name, (urls, fields) in local.by_table().items():
                    if source := model.sources.get(name):
                        if opts.refresh:
                            failed |= {
                                url for url, page in pages.read(source, urls, fields).items() if page.failure
                            }
                        fresh = sum(entry.is_fresh for entry in cache.entries(source, urls, fields).values())
                        kept = ", ".join(sorted(fields))
                        rows.append(
                            [number, name, kept, len(urls), fresh, local.size, len(local.queries), question]
                        )
            cache.fit(budget)
        print_table(["source", "table", "fields", "pages", "fresh", "bytes", "queries", "most asked"], rows)
        if opts.refresh:
            print(f"{counted(pages.fetched, 'page')} fetched, {pages.unchanged:,} found unchanged.")
        if failed:
            raise TucuxiError(
                f"{counted(len(failed), 'page')} could not be refreshed, such as {min(failed)}."
            )
