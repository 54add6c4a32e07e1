import argparse
import os
from contextlib import closing
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.terminal import counted


class Command(base.Command):
    """Score stored jobs against another thesaurus, with no fetching.

    Without THESAURUS each job keeps its topic, and only what -a gives is changed.
    """

    usage = "JOB... [THESAURUS] [-a NAME=VALUE...]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_arguments(parser, "threshold, or an argument of scoring such as measure")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.job.connections import FILE_NAME
        from tucuxi_scrapy.job.status import Results
        from tucuxi_scrapy.job.writer import JobWriter
        from tucuxi_scrapy.operations.rescore import rescore, rescoring_arguments, with_own_topic
        from tucuxi_scrapy.utils.terminal import tracked

        given = dict(opts.arguments)
        if args and not os.path.isfile(Path(args[-1], FILE_NAME)):  # noqa: PTH113 (Path raises on a long topic)
            given["thesaurus"] = args.pop()
        if not (args and given):
            raise UsageError("name a job, and a thesaurus or an argument to change")
        sizes = {folder: Results.of(folder).pages for folder in map(Path, args)}
        if "thesaurus" in given:
            arguments = dict.fromkeys(sizes, rescoring_arguments(sizes, given, self.settings))
        else:
            arguments = {folder: with_own_topic(folder, given, self.settings) for folder in sizes}
        for folder, size in sizes.items():
            with closing(JobWriter(folder)) as job:
                for _ in tracked(rescore(job, arguments[folder], self.settings), "Scoring", size):
                    pass
            print(f"{folder}: {Results.of(folder).relevant:,} of {counted(size, 'page')} relevant.")
