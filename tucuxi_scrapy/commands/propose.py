import argparse
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import InputError


class Command(base.Command):
    """Propose a thesaurus from a few example pages."""

    def syntax(self) -> str:
        return "URL|FILE... [-o FILE]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-o", "-O", "--output", type=Path, default="-", metavar="FILE", help="default: standard output"
        )

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from scrapy.http import HtmlResponse

        from tucuxi_scrapy.crawling.fetching import fetch
        from tucuxi_scrapy.lexicon.wordnet import load_lexicon
        from tucuxi_scrapy.relevance.chains import Chainer
        from tucuxi_scrapy.relevance.proposing import propose
        from tucuxi_scrapy.thesaurus.model import Thesaurus
        from tucuxi_scrapy.thesaurus.printing import write_thesaurus
        from tucuxi_scrapy.web.html import parse_html

        if not args:
            raise UsageError("name a few pages on the subject")
        chainer, readings = Chainer(load_lexicon(), Thesaurus(())), []
        for source, response in fetch(args, self.settings).items():
            if not isinstance(response, HtmlResponse):
                raise InputError(f"{source} is not an HTML page; name one that is.")
            page = parse_html(response.url, response.text)
            readings.append(chainer.read(page.blocks(), page.language))
        write_thesaurus(propose(readings), opts.output)
