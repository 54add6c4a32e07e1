import argparse
import sys
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.shell import command_line
from tucuxi_scrapy.utils.terminal import counted, printable, tracked


class Command(base.Command):
    """Tell what archived pages need and the archive lacks, and fetch it.

      tucuxi audit JOB                   the share of whole pages, and the commonest causes
      tucuxi audit JOB -o missing.csv    a row for each page and each file that it lacks
      tucuxi audit JOB --replay          also loads each page in the browser, from the archive alone
      tucuxi audit JOB --fetch           first fetches what is missing, and no new page

    Only --fetch uses the network. Without it, the crawl may be running.
    """

    usage = "JOB... [-o FILE] [--replay [--screenshots FOLDER] | --fetch [-a NAME=VALUE...]]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "where the rows go; - is standard output")
        kinds = parser.add_mutually_exclusive_group()
        kinds.add_argument("--replay", action="store_true", help="compare pages with what the crawl saw")
        kinds.add_argument("--fetch", action="store_true", help="fetch what is missing")
        parser.add_argument(
            "--screenshots", type=Path, metavar="FOLDER", help="for both screenshots of pages that differ"
        )
        base.add_arguments(parser, "an argument of the crawl that fetches, for this run alone")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.crawling.audit.fetch_log import last_fetch
        from tucuxi_scrapy.crawling.audit.findings import AuditSummary
        from tucuxi_scrapy.job.reader import Jobs
        from tucuxi_scrapy.operations.crawl import fetch_missing
        from tucuxi_scrapy.operations.views import audit
        from tucuxi_scrapy.tables.writers import write_rows, writer_for

        _check_words(args, opts)
        if opts.output:
            writer_for(opts.output)  # refuses an unknown format before the work
        folders = list(map(Path, args))
        if opts.fetch:
            fetch_missing(folders[0], dict(opts.arguments), self.settings)
        with Jobs(folders, scored_alike="none").release_logs() as jobs:
            lines = [last_fetch(jobs.jobs[0]).sentence()] if opts.fetch else []
            if opts.replay:
                total = sum(job.count_pages() for job in jobs.jobs)
                pages = tracked(audit.replay(jobs, self.settings, opts.screenshots), "Replaying", total)
            else:
                pages = audit.findings(jobs)
            if opts.output:
                columns, rows = audit.table_of(pages, summary := AuditSummary())
                written = write_rows(rows, opts.output, columns)
            else:
                summary = audit.summary_of(pages)
        if opts.replay:
            lines.append(summary.replays.verdict())
        lines += [summary.headline(), *summary.commonest()]
        if not opts.fetch:
            lines += summary.remedies(folders)
        if not opts.output and (summary.incomplete or summary.whole_as_served):
            options = *["--replay"] * opts.replay, "-o", "missing.csv"
            lines.append(f"To list it: {command_line('audit', *folders, *options)}")
        elif opts.output and str(opts.output) != "-":
            lines.append(f"Wrote {counted(written, 'row')} to {opts.output}.")
        print(*map(printable, lines), sep="\n", file=sys.stderr if opts.output else sys.stdout)


def _check_words(args: list[str], opts: argparse.Namespace) -> None:
    if not args:
        raise UsageError("name a job")
    if opts.fetch and args[1:]:
        raise UsageError("--fetch takes one job at a time")
    if opts.arguments and not opts.fetch:
        raise UsageError("-a goes with --fetch")
    if opts.screenshots and not opts.replay:
        raise UsageError("--screenshots goes with --replay")
