import argparse
from contextlib import closing
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.terminal import counted


class Command(base.Command):
    """Score stored jobs against another thesaurus, with no fetching.

    A job that is named alone keeps its topic, and only what -a gives is changed.
    """

    usage = "(JOB... THESAURUS | JOB) [-a NAME=VALUE...]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_arguments(parser, "threshold, or an argument of scoring such as measure")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.job.status import Results
        from tucuxi_scrapy.job.writer import JobWriter
        from tucuxi_scrapy.operations.rescore import rescore, rescoring_arguments, with_own_topic
        from tucuxi_scrapy.utils.terminal import tracked

        given = dict(opts.arguments)
        if not (args[1:] or (args and given)):
            raise UsageError("name a job, and a thesaurus or an argument to change")
        sizes = {folder: Results.of(folder).pages for folder in map(Path, args[:-1] or args)}
        if args[1:]:
            given["thesaurus"] = args[-1]
        if "thesaurus" in given:
            arguments = rescoring_arguments(sizes, given, self.settings)
        else:
            arguments = with_own_topic(Path(args[0]), given, self.settings)
        for folder, size in sizes.items():
            with closing(JobWriter(folder)) as job:
                for _ in tracked(rescore(job, arguments, self.settings), "Scoring", size):
                    pass
            print(f"{folder}: {Results.of(folder).relevant:,} of {counted(size, 'page')} relevant.")
