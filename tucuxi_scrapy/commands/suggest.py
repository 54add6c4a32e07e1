import argparse

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.terminal import printable


class Command(base.Command):
    """Name the pages that would teach a wrapper most, if you marked them.

    They are those on which its forward and backward rules disagree, or a value could be either of two.
    """

    usage = "WRAPPER URL|FILE|JOB... [--top N]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--top", type=int, default=5, metavar="N", help="how many to show (default: 5)")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.wrappers import suggest_pages

        if len(args) < 2:
            raise UsageError("name a wrapper, and some pages or a job")
        found = suggest_pages(args[0], args[1:], opts.top, self.settings)
        for contention in found:
            print(contention.url)
            for way, value in contention.readings.items():
                print(printable(f"  {contention.field}, {way}: {str(value or 'nothing')[:200]}"))
        if not found:
            print("The rules agree on every page, so none needs marking.")
