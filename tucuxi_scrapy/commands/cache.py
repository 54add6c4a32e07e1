import argparse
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
        from tucuxi_scrapy.operations.query import inspect_cache

        if len(args) != 1:
            raise UsageError("name one model")
        tables, fetched, unchanged, failed = inspect_cache(Path(args[0]), self.settings, refresh=opts.refresh)
        print_table(
            ["source", "table", "fields", "pages", "fresh", "bytes", "queries", "most asked"],
            ([source, table, ", ".join(fields), *rest] for source, table, fields, *rest in tables),
        )
        if opts.refresh:
            print(f"{counted(fetched, 'page')} fetched, {unchanged:,} found unchanged.")
        if failed:
            raise TucuxiError(
                f"{counted(len(failed), 'page')} could not be refreshed, such as {min(failed)}."
            )
