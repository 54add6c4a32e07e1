import argparse
from contextlib import closing
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.terminal import counted


class Command(base.Command):
    """Score stored jobs against another thesaurus, with no fetching."""

    usage = "JOB... THESAURUS [-a NAME=VALUE...]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_arguments(parser, "threshold, or an argument of scoring such as measure")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.job.status import Results
        from tucuxi_scrapy.job.writer import JobWriter
        from tucuxi_scrapy.operations.rescore import rescore, rescoring_arguments
        from tucuxi_scrapy.utils.terminal import tracked

        if len(args) < 2:
            raise UsageError("name a job and a thesaurus")
        sizes = {folder: Results.of(folder).pages for folder in map(Path, args[:-1])}
        arguments = rescoring_arguments(sizes, dict(opts.arguments) | {"thesaurus": args[-1]}, self.settings)
        for folder, size in sizes.items():
            with closing(JobWriter(folder)) as job:
                for _ in tracked(rescore(job, arguments, self.settings), "Scoring", size):
                    pass
            print(f"{folder}: {Results.of(folder).relevant:,} of {counted(size, 'page')} relevant.")
