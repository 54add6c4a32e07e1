import argparse
import sys
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.terminal import counted, printable


class Command(base.Command):
    """Teach a job which pages are relevant, and score it again.

      tucuxi judge JOB --ask 5 -o ask.csv    the pages that would teach most
      tucuxi judge JOB ask.csv               takes them back, with yes or no under `relevant`
      tucuxi judge JOB --sample 60 -o s.csv  a random sample, whose answers give precision and recall

    A blank leaves a page as it is, and `withdraw` takes a judgement back. The crawl may be running.
    """

    usage = "JOB... FILE | JOB... (--ask N | --sample N) [-o FILE]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        kinds = parser.add_mutually_exclusive_group()
        kinds.add_argument("--ask", type=int, metavar="N", help="write the N pages that would teach most")
        kinds.add_argument("--sample", type=int, metavar="N", help="write a random sample of N pages")
        base.add_output(parser, "default: standard output")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        paths = list(map(Path, args))
        if (opts.ask, opts.sample) != (None, None) and paths:
            _ask(paths, opts.ask, opts.sample, opts.output or Path("-"))
        elif opts.output:
            raise UsageError("-o goes with a job, and --ask or --sample")
        elif len(paths) < 2 or paths[-1].is_dir():
            raise UsageError("name a job, and a file of judgements, --ask or --sample")
        else:
            _take(paths[:-1], paths[-1])


def _ask(folders: list[Path], asked: int | None, sampled: int, output: Path) -> None:
    from tucuxi_scrapy.crawling.standalone.rescoring import add_missing_features_in
    from tucuxi_scrapy.operations import judge
    from tucuxi_scrapy.operations.results import open_results
    from tucuxi_scrapy.tables.writers import write_rows

    add_missing_features_in(folders)
    with open_results(folders) as jobs:
        judge.check_answers_were_taken(jobs, output)
        columns, rows = (
            judge.pages_to_sample(jobs, sampled) if asked is None else judge.pages_to_ask(jobs, asked)
        )
    if not (written := write_rows(rows, output, columns)):
        print("No page is left to judge.", file=sys.stderr)
    elif str(output) != "-":
        print(
            f"Wrote {counted(written, 'page')} to {output}; put yes or no under `relevant`.", file=sys.stderr
        )


def _take(folders: list[Path], file: Path) -> None:
    from tucuxi_scrapy.job.status import Status
    from tucuxi_scrapy.operations.answers import read_answers
    from tucuxi_scrapy.operations.judge import judge

    answers = read_answers(file)
    changed, unknown, is_applied = judge(folders, answers)
    if not answers:
        print(f"{file} judges no page; put yes or no under `relevant`.", file=sys.stderr)
    if unknown:
        left_out = f"Left out {counted(len(unknown), 'URL')} with no page here, such as {unknown[0][:200]}"
        print(printable(left_out), file=sys.stderr)
    print(f"Stored {counted(changed, 'change')} to the judgements.")
    if not is_applied:
        print(
            "Another process holds a job; if its scores do not follow, repeat this command when it has ended."
        )
        return
    for folder in folders:
        status = Status.of(folder)
        print(f"{folder}: {status.relevant or 0:,} of {counted(status.pages, 'page')} relevant.")
    if status.sample:
        print(f"Sample: {status.sample}.")
