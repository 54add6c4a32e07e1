import argparse

from scrapy.commands import check

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.commands._pages import pages_in
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.utils.terminal import counted, printable


class Command(base.Command, check.Command):
    """Check that a wrapper still fits its site, and exit with status 1 if not.

    It reads the pages that you name, or else the marked ones. Without a wrapper, this is Scrapy's own
    command, which checks spiders' contracts.
    """

    def syntax(self) -> str:
        return "WRAPPER [URL|FILE|JOB...]"

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from scrapy.crawler import AsyncCrawlerProcess
        from scrapy.spiderloader import get_spider_loader

        from tucuxi_scrapy.wrappers.checking import check as problems_of
        from tucuxi_scrapy.wrappers.records import read_wrapper

        if set(args) <= set(get_spider_loader(self.settings).list()):
            self.crawler_process = AsyncCrawlerProcess(self.settings)
            check.Command.run(self, args, opts)
            return
        wrapper = read_wrapper(args[0])
        sources = args[1:] or [url for url in wrapper.example_urls if url.startswith("http")]
        if not sources:
            raise InputError(f"{args[0]} was learned from saved files; name some pages to check it on.")
        pages = list(pages_in(sources, self.settings))
        if problems := problems_of(wrapper, pages):
            print(*map(printable, problems), sep="\n")
            raise TucuxiError(f"{args[0]} no longer fits; a crawl will try to repair it, or mark new pages.")
        print(f"{args[0]} fits the {counted(len(pages), 'page')} checked.")
