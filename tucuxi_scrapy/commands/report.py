import argparse
import sys
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import InputError


class Command(base.Command):
    """Write the results of one or more jobs as one HTML page, which loads nothing and runs no script."""

    usage = "JOB... [-o FILE]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "default: report.html", default="report.html")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.console.report import write_report
        from tucuxi_scrapy.operations.results import open_results
        from tucuxi_scrapy.tables.output import STANDARD_OUTPUT

        if not args:
            raise UsageError("name a job")
        is_file = opts.output not in STANDARD_OUTPUT
        if is_file and opts.output.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is HTML; name a .html file, not {opts.output}.")
        with open_results(map(Path, args), scored_alike="if scored") as jobs:
            write_report(jobs, opts.output)
        if is_file:
            print(f"Wrote the report to {opts.output}.", file=sys.stderr)
