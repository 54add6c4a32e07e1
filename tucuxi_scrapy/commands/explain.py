import argparse

from scrapy.exceptions import UsageError

from tucuxi_scrapy import cli
from tucuxi_scrapy.errors import InputError


class Command(cli.Command):
    """Show why a page scores as it does against a thesaurus."""

    def syntax(self) -> str:
        return "THESAURUS URL|FILE"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        cli.add_arguments(parser, "threshold, or an argument of scoring such as measure")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from rich.console import Console
        from scrapy.http import HtmlResponse

        from tucuxi_scrapy.arguments import ScoringArguments
        from tucuxi_scrapy.commands._explanation import print_explanation
        from tucuxi_scrapy.fetching import fetch
        from tucuxi_scrapy.relevance.chains import Chainer
        from tucuxi_scrapy.relevance.explanation import explain
        from tucuxi_scrapy.web.html import parse_html

        if len(args) != 2:
            raise UsageError("name a thesaurus and a page")
        arguments = ScoringArguments.check(dict(opts.arguments) | {"thesaurus": args[0]})
        scorer, source = arguments.scorer, args[1]
        response = fetch([source], self.settings)[source]
        if not isinstance(response, HtmlResponse):
            raise InputError(f"{source} is not an HTML page; name one that is.")
        page = parse_html(response.url, response.text)
        reading = Chainer(scorer.lexicon, scorer.thesaurus, arguments).read(page.blocks(), page.language)
        print_explanation(explain(scorer, reading), page.title or source, arguments.least_score, Console())
