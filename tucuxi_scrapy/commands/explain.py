import argparse
import json
from dataclasses import asdict

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base


class Command(base.Command):
    """Show why a page scores as it does against a thesaurus."""

    def syntax(self) -> str:
        return "THESAURUS URL|FILE [--json]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_arguments(parser, "threshold, or an argument of scoring such as measure")
        parser.add_argument("--json", action="store_true", help="print it all as JSON")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from rich.console import Console

        from tucuxi_scrapy.crawling.arguments import ScoringArguments
        from tucuxi_scrapy.operations.explain import explain_page
        from tucuxi_scrapy.relevance.printing import print_explanation

        if len(args) != 2:
            raise UsageError("name a thesaurus and a page")
        arguments = ScoringArguments.check(dict(opts.arguments) | {"thesaurus": args[0]}, self.settings)
        title, threshold, explanation, kind = explain_page(args[1], arguments, self.settings)
        if opts.json:
            print(json.dumps({"title": title, "threshold": threshold, "kind": kind, **asdict(explanation)}))
        else:
            print_explanation(explanation, title, threshold, Console())
            if kind == "listing":
                print("This page is a listing, so a crawl does not count it as relevant, whatever its score.")
