import argparse
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.terminal import counted, print_table, printable


class Command(base.Command):
    """Show the local sources that a model's cache keeps, or refresh them."""

    usage = "MODEL [--refresh]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--refresh", action="store_true", help="revalidate every page that is kept")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.query import inspect_cache

        if len(args) != 1:
            raise UsageError("name one model")
        tables, fetched, unchanged, failed = inspect_cache(Path(args[0]), self.settings, refresh=opts.refresh)
        for (number, size, queries, most_asked), parts in groupby(
            tables, attrgetter("source", "bytes", "queries", "most_asked")
        ):
            print(f"Local source {number}: {counted(size, 'byte')}, read {counted(queries, 'time')}.")
            print(f"Most asked: {printable(most_asked)}")
            rows = ([part.table, ", ".join(part.fields), part.pages, part.fresh] for part in parts)
            print_table(["table", "fields", "pages", "fresh"], rows)
        if not tables:
            print("The cache holds nothing yet; a query fills it.")
        if opts.refresh:
            print(f"{counted(fetched, 'page')} fetched, {unchanged:,} found unchanged.")
        if failed:
            raise TucuxiError(
                f"{counted(len(failed), 'page')} could not be refreshed, such as {min(failed)}."
            )
