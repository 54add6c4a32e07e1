import argparse
import sys
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.terminal import counted, print_table, printable

SHOWN = 10  # notes, and failures


class Command(base.Command):
    """Answer a SELECT from the sites and files of a model, with as few fetches as it can."""

    usage = 'MODEL "SELECT …" [-o FILE] [--explain] [--refresh]'

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "default: print a table")
        parser.add_argument("--explain", action="store_true", help="show the plan, and fetch nothing")
        parser.add_argument("--refresh", action="store_true", help="treat every cached page as stale")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.query import plan_query, run_query, why_incomplete
        from tucuxi_scrapy.tables.writers import write_rows, writer_for

        if len(args) != 2:
            raise UsageError("name a model, and give the query in quotes")
        model, sql = Path(args[0]), args[1]
        if opts.output:
            writer_for(opts.output)  # refuses an unknown format before anything is fetched
        if opts.explain:
            print(*map(printable, plan_query(model, sql, self.settings, refresh=opts.refresh)), sep="\n")
            return
        result, fetched, unchanged = run_query(model, sql, self.settings, refresh=opts.refresh)
        if opts.output:
            write_rows(result.rows, opts.output, result.columns)
        else:
            print_table(list(result.columns), ([row[name] for name in result.columns] for row in result.rows))
        failures = [f"{url}: {reason}" for url, reason in result.failures.items()]
        counts = f"{counted(len(result.rows), 'row')}; "
        counts += f"{counted(fetched, 'page')} fetched, {unchanged:,} found unchanged."
        print(
            *map(printable, [*_shortened([*result.lost, *result.notes]), *_shortened(failures), counts]),
            sep="\n",
            file=sys.stderr,
        )
        if problem := why_incomplete(result):
            raise TucuxiError(problem)


def _shortened(lines: list[str]) -> list[str]:
    return lines[:SHOWN] + [f"… and {len(lines) - SHOWN:,} more."] * (len(lines) > SHOWN)
