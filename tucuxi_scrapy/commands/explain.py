import argparse

from scrapy.exceptions import UsageError

from tucuxi_scrapy import cli
from tucuxi_scrapy.errors import InputError


class Command(cli.Command):
    """Show why a page scores as it does against a thesaurus."""

    def syntax(self) -> str:
        return "THESAURUS URL|FILE"

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from rich.console import Console
        from scrapy.http import HtmlResponse

        from tucuxi_scrapy.commands._explanation import print_explanation
        from tucuxi_scrapy.fetching import fetch
        from tucuxi_scrapy.lexicon.wordnet import load_lexicon
        from tucuxi_scrapy.relevance.chains import Chainer
        from tucuxi_scrapy.relevance.cohesion import DEFAULT_THRESHOLD, Scorer
        from tucuxi_scrapy.relevance.explanation import explain
        from tucuxi_scrapy.thesaurus.reading import read_thesaurus
        from tucuxi_scrapy.web.html import parse_html

        if len(args) != 2:
            raise UsageError("name a thesaurus and a page")
        thesaurus, lexicon, source = read_thesaurus(args[0]), load_lexicon(), args[1]
        response = fetch([source], self.settings)[source]
        if not isinstance(response, HtmlResponse):
            raise InputError(f"{source} is not an HTML page; name one that is.")
        page = parse_html(response.url, response.text)
        explanation = explain(Scorer(lexicon, thesaurus), Chainer(lexicon, thesaurus).read(page.blocks()))
        print_explanation(explanation, page.title or source, DEFAULT_THRESHOLD, Console())
