import argparse
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.terminal import counted, printable, share_text

SURE = 0.9


class Command(base.Command):
    """Learn a wrapper from marked pages.

    The marks are JSON Lines, one page a line, or a spreadsheet saved as CSV, one record a row.
    """

    usage = "EXAMPLES -o WRAPPER"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "the wrapper", required=True)
        parser.add_argument(
            "--job", type=Path, help="keep the fields and the repairs of this crawl's wrapper"
        )

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.wrappers import learn_wrapper
        from tucuxi_scrapy.wrappers.verification import quoted

        if len(args) != 1:
            raise UsageError("name one file of marked pages")
        wrapper, pages = learn_wrapper(Path(args[0]), opts.output, self.settings, opts.job)
        if str(opts.output) != "-":
            sureness = wrapper.confidence()
            width = max(map(len, sureness))
            print(f"Learned {opts.output} from {counted(pages, 'page')}. How sure it is of each field:")
            for field, sure in sureness.items():
                advice = "" if sure >= SURE else "mark another page"
                if twins := wrapper.profiles[field].twins:
                    advice = f"mark a page on which {' and '.join(map(quoted, twins))} differ"
                elif wrapper.rules.fields[field].rivals:
                    advice = "its marks fit several places; mark a record in which they differ"
                print(printable(f"  {field:{width}}  {share_text(sure):>4}  {advice}".rstrip()))
