import argparse
import json
import mimetypes
from dataclasses import asdict

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import InputError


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
        from scrapy.http import HtmlResponse

        from tucuxi_scrapy.crawling.arguments import ScoringArguments
        from tucuxi_scrapy.crawling.fetching import fetch
        from tucuxi_scrapy.items import content_of, content_type_of
        from tucuxi_scrapy.relevance.chains import Chainer
        from tucuxi_scrapy.relevance.explanation import explain
        from tucuxi_scrapy.relevance.printing import print_explanation
        from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, is_mislabelled, reading_pool

        if len(args) != 2:
            raise UsageError("name a thesaurus and a page")
        arguments = ScoringArguments.check(dict(opts.arguments) | {"thesaurus": args[0]})
        scorer, source = arguments.scorer, args[1]
        response = fetch([source], self.settings)[source]
        kind = content_type_of(response.headers) or mimetypes.guess_type(response.url)[0]
        is_html = (
            isinstance(response, HtmlResponse) and kind != "text/plain" and not is_mislabelled(response.body)
        )
        try:
            with reading_pool(1) as pool:
                page = pool.submit(File(response.url, content_of(response, is_html=is_html), kind)).result()
        except READING_ERRORS as error:
            raise InputError(f"{source} cannot be read ({error}); name another page.") from None
        if not (is_html or page.blocks):
            raise InputError(
                f"{source} has no text to score; name an HTML, PDF, .docx or text file that has."
            )
        reading = Chainer(scorer.lexicon, scorer.thesaurus, arguments).read(page.blocks, page.language)
        explanation, title, threshold = explain(scorer, reading), page.title or source, arguments.least_score
        if opts.json:
            print(json.dumps({"title": title, "threshold": threshold, **asdict(explanation)}))
        else:
            print_explanation(explanation, title, threshold, Console())
