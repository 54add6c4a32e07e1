import argparse
import sys
from contextlib import closing
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.terminal import counted, print_table, printable

SHOWN = 10  # notes, and failures


class Command(base.Command):
    """Answer a SELECT from the sites and files of a model, with as few fetches as it can."""

    def syntax(self) -> str:
        return 'MODEL "SELECT …" [-o FILE] [--explain] [--refresh]'

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("-o", "-O", "--output", type=Path, metavar="FILE", help="default: print a table")
        parser.add_argument("--explain", action="store_true", help="show the plan, and fetch nothing")
        parser.add_argument("--refresh", action="store_true", help="treat every cached page as stale")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.crawling.fetching import Fetcher
        from tucuxi_scrapy.mediator.answering import answer, explain
        from tucuxi_scrapy.mediator.cache import Cache
        from tucuxi_scrapy.mediator.model import read_model
        from tucuxi_scrapy.operations.query_pages import WebPages
        from tucuxi_scrapy.tables.writers import write_rows, writer_for

        if len(args) != 2:
            raise UsageError("name a model, and give the query in quotes")
        path, sql = Path(args[0]), args[1]
        model = read_model(path)
        if opts.output:
            writer_for(opts.output)
        with closing(Cache(path)) as cache, Fetcher(self.settings, model.hosts) as fetcher:
            pages = WebPages(cache, fetcher, refresh=opts.refresh)
            if opts.explain:
                print(*map(printable, explain(model, sql, pages)), sep="\n")
                return
            result = answer(model, sql, pages)
            cache.log(sql, pages.demands)
            cache.fit(int(model.cache_mb * 2**20))
        if opts.output:
            write_rows(result.rows, opts.output, result.columns)
        else:
            print_table(list(result.columns), ([row[name] for name in result.columns] for row in result.rows))
        failures = [f"{url}: {reason}" for url, reason in result.failures.items()]
        counts = f"{counted(len(result.rows), 'row')}; "
        counts += f"{counted(pages.fetched, 'page')} fetched, {pages.unchanged:,} found unchanged."
        print(*map(printable, [*_some(result.notes), *_some(failures), counts]), sep="\n", file=sys.stderr)
        if failures:
            raise TucuxiError(
                f"The answer is partial, as {counted(len(failures), 'page')} failed; run it again to retry."
            )


def _some(lines: list[str]) -> list[str]:
    return lines[:SHOWN] + [f"… and {len(lines) - SHOWN:,} more."] * (len(lines) > SHOWN)
