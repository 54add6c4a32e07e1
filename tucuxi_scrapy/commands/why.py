import argparse
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.terminal import printable


class Command(base.Command):
    """Say why a URL is in or out of a crawl, what became of it, and how it was found."""

    usage = "JOB... URL"

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.job.reader import Jobs
        from tucuxi_scrapy.operations.why import why

        if len(args) < 2:
            raise UsageError("name a job and a URL")
        with Jobs(map(Path, args[:-1])) as jobs:
            url, scope, fate, path = why(jobs, args[-1])
        lines = [url, f"Scope    {scope}", f"Fate     {fate}"]
        lines += [f"{'      -> ' if number else 'Path     '}{step}" for number, step in enumerate(path)]
        print("\n".join(map(printable, lines)))
