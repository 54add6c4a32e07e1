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
        from tucuxi_scrapy.job.status_text import details
        from tucuxi_scrapy.operations.results import final_status

        if not args:
            raise UsageError("name a job")
        statuses = [(job, final_status([Path(job)])) for job in args]
        if args[1:] and not opts.json:
            statuses.append((f"All {len(args)} workers", final_status([*map(Path, args)])))
        for job, status in statuses:
            if status and opts.json:
                print(json.dumps({"job": job} | asdict(status)))
            elif status:
                reason = f" ({status.reason})" if status.reason else ""
                print(printable(f"{job}: {status.state}{reason}"), *details(status), sep="\n  ")
