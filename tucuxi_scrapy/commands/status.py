import argparse
import json
from dataclasses import asdict
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.terminal import printable


class Command(base.Command):
    """Show how a crawl stands, whether it is running, was killed or has ended."""

    def syntax(self) -> str:
        return "JOB... [--json]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="one line of JSON for each job")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.job.status import Status
        from tucuxi_scrapy.job.status_text import details

        if not args:
            raise UsageError("name a job")
        statuses = [(job, Status.of(Path(job))) for job in args]
        if not opts.json and (whole := Status.of_workers([*map(Path, args)])):
            statuses.append((f"All {len(args)} workers", whole))
        for job, status in statuses:
            if opts.json:
                print(json.dumps({"job": job} | asdict(status)))
            else:
                reason = f" ({status.reason})" if status.reason else ""
                print(printable(f"{job}: {status.state}{reason}"), *details(status), sep="\n  ")
