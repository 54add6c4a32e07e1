import argparse
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.tables.cells import as_text
from tucuxi_scrapy.utils.shell import command_line
from tucuxi_scrapy.utils.terminal import counted, print_table

SHOWN_RECORDS = 3
SHOWN_LENGTH = 60  # characters of a value


class Command(base.Command):
    """Draft the marks for a wrapper from a few pages of one kind.

    Correct the file that it writes, then give it to `tucuxi learn`.
    """

    usage = "URL|FILE... -o MARKS"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "the marks", required=True)
        parser.add_argument("--wrapper", type=Path, metavar="FILE", help="write their wrapper too")
        parser.add_argument(
            "--kind", choices=("detail", "list"), help="one record a page, or many; default: as they look"
        )

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.wrappers import draft_marks

        if not args:
            raise UsageError("name some pages of one kind")
        examples, wrapper, dropped = draft_marks(args, opts.output, opts.wrapper, opts.kind, self.settings)
        records = [record for example in examples for record in example.records][:SHOWN_RECORDS]
        pages = counted(len(examples), "list page" if wrapper.rules.is_list else "detail page")
        print(f"Drafted {counted(len(wrapper.fields), 'field')} from {pages}.")
        print_table(
            ["field", *(f"record {number}" for number in range(1, len(records) + 1))],
            ([name, *(_shown(record[name]) for record in records)] for name in wrapper.fields),
        )
        if dropped:
            print(f"Left out, as a wrapper did not read them back: {', '.join(dropped)}.")
        learn = command_line("learn", opts.output, "-o", Path(opts.wrapper or "wrapper.json"))
        print(f"Correct {opts.output}, then: {learn}")


def _shown(value: object) -> str:
    text = as_text(value)
    return text if len(text) <= SHOWN_LENGTH else f"{text[:SHOWN_LENGTH]}…"
