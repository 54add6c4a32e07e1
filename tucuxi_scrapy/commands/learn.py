import argparse
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.commands._pages import text_of
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.terminal import counted, printable

SURE = 0.8


class Command(base.Command):
    """Learn a wrapper from marked pages.

    The marks are JSON Lines, one page a line, or a spreadsheet saved as CSV, one record a row.
    """

    def syntax(self) -> str:
        return "EXAMPLES -o WRAPPER"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-o", "-O", "--output", type=Path, required=True, metavar="FILE", help="the wrapper"
        )

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.crawling.fetching import fetch
        from tucuxi_scrapy.tables.output import replacing
        from tucuxi_scrapy.wrappers.examples import Example
        from tucuxi_scrapy.wrappers.marks import read_marks
        from tucuxi_scrapy.wrappers.verification import quoted
        from tucuxi_scrapy.wrappers.wrapper import learn

        if len(args) != 1:
            raise UsageError("name one file of marked pages")
        marks = read_marks(Path(args[0]))
        if opts.output.exists() and opts.output.samefile(args[0]):
            raise InputError(f"{opts.output} holds the marks; name another file for the wrapper.")
        pages = fetch([mark.source for mark in marks], self.settings)
        wrapper = learn(
            [
                Example(url or pages[source].url, text_of(pages[source], source), records, place)
                for source, url, records, place in marks
            ]
        )
        with replacing(opts.output) as file:
            file.write(wrapper.to_json().encode())
        if str(opts.output) != "-":
            sureness = wrapper.sureness()
            width = max(map(len, sureness))
            print(f"Learned {opts.output} from {counted(len(marks), 'page')}. How sure it is of each field:")
            for field, sure in sureness.items():
                advice = "" if sure >= SURE else "mark another page"
                if twins := wrapper.profiles[field].twins:
                    advice = f"mark a page on which {' and '.join(map(quoted, twins))} differ"
                print(printable(f"  {field:{width}}  {sure:4.0%}  {advice}".rstrip()))
