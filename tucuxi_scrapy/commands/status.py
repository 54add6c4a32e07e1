import argparse
import json
from dataclasses import asdict
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.terminal import printable


class Command(base.Command):
    """Show how a crawl stands, whether it is running, was killed or has ended."""

    usage = "JOB... [--json]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="one line of JSON for each job")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.job.reader import Job
        from tucuxi_scrapy.job.status_text import details
        from tucuxi_scrapy.operations.results import final_status
        from tucuxi_scrapy.operations.views.endings import ending_of, state_text

        if not args:
            raise UsageError("name a job")
        statuses = [(job, job, final_status([Path(job)])) for job in args]
        if args[1:] and not opts.json:
            statuses.append((f"All {len(args)} workers", args[0], final_status([*map(Path, args)])))
        for name, folder, status in statuses:
            if not status:
                continue
            with Job(Path(folder)) as job:
                if opts.json:
                    ending = ending_of(job, status)
                    print(json.dumps({"job": name, "ending": ending and ending.cause} | asdict(status)))
                else:
                    print(printable(f"{name}: {state_text(job, status)}"), *details(status), sep="\n  ")
