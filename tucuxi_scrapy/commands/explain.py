import argparse
import json
from dataclasses import asdict
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base


class Command(base.Command):
    """Show why a page scores as it does against a thesaurus, or in a job.

    With a thesaurus the page is scored alone. With a job, its neighbours and the judgements count too.
    """

    usage = "THESAURUS URL|FILE [--json] | JOB... URL [--json]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_arguments(parser, "threshold, or an argument of scoring such as measure")
        parser.add_argument("--json", action="store_true", help="print it all as JSON")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from rich.console import Console

        from tucuxi_scrapy.crawling.startup.arguments import ScoringArguments
        from tucuxi_scrapy.job.connections import FILE_NAME
        from tucuxi_scrapy.operations.explain import explain_job_page, explain_page
        from tucuxi_scrapy.relevance.printing import print_explanation

        if args[1:] and (Path(args[0]) / FILE_NAME).is_file():
            if opts.arguments:
                raise UsageError("a job is explained with its own arguments, so leave out -a")
            explained = explain_job_page([*map(Path, args[:-1])], args[-1])
        elif len(args) == 2:
            arguments = ScoringArguments.check(dict(opts.arguments) | {"thesaurus": args[0]}, self.settings)
            explained = explain_page(args[1], arguments, self.settings)
        else:
            raise UsageError("name a thesaurus or a job, and a page")
        title, threshold, explanation, kind = explained
        if opts.json:
            print(json.dumps({"title": title, "threshold": threshold, "kind": kind, **asdict(explanation)}))
        else:
            print_explanation(explanation, title, threshold, kind == "listing", Console())
