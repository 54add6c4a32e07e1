import argparse

from scrapy.commands import check

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.terminal import counted, printable


class Command(base.Command, check.Command):
    """Check that a wrapper still fits its site, and exit with status 1 if not.

    It reads the pages that you name, or else the marked ones. Without a wrapper, this is Scrapy's own
    command, which checks spiders' contracts.
    """

    usage = "WRAPPER [URL|FILE|JOB...]"

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from scrapy.crawler import AsyncCrawlerProcess
        from scrapy.spiderloader import get_spider_loader

        from tucuxi_scrapy.operations.wrappers import check_wrapper

        if set(args) <= set(get_spider_loader(self.settings).list()):
            self.crawler_process = AsyncCrawlerProcess(self.settings)
            check.Command.run(self, args, opts)
            return
        pages, problems = check_wrapper(args[0], args[1:], self.settings)
        if problems:
            print(*map(printable, problems), sep="\n")
            raise TucuxiError(f"{args[0]} no longer fits; a crawl will try to repair it, or mark new pages.")
        print(f"{args[0]} fits the {counted(pages, 'page')} checked.")
