import argparse

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.commands._pages import pages_in
from tucuxi_scrapy.utils.terminal import printable


class Command(base.Command):
    """Name the pages that would teach a wrapper most, if you marked them.

    They are those on which its forward and backward rules disagree, or a value could be either of two.
    """

    def syntax(self) -> str:
        return "WRAPPER URL|FILE|JOB... [--top N]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--top", type=int, default=5, metavar="N", help="how many to show (default: 5)")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.wrappers.cotesting import contentions
        from tucuxi_scrapy.wrappers.records import read_wrapper

        if len(args) < 2:
            raise UsageError("name a wrapper, and some pages or a job")
        wrapper = read_wrapper(args[0])
        pages = (page for page in pages_in(args[1:], self.settings) if wrapper.read(page).is_kind)
        found = contentions(wrapper, pages, max(opts.top, 1))
        for contention in found:
            print(contention.url)
            for way, value in contention.readings.items():
                print(printable(f"  {contention.field}, {way}: {str(value or 'nothing')[:200]}"))
        if not found:
            print("The rules agree on every page, so none needs marking.")
