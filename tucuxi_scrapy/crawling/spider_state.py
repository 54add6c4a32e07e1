"""`spider.state`, which Scrapy would pickle into JOBDIR, kept in the job as JSON."""

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.job.values import decode, encode

FACT = "spider state"


class SpiderState(Component):
    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings["JOBDIR"]:
            raise NotConfigured
        super().__init__(crawler)
        crawler.signals.connect(self._load, signals.spider_opened)
        crawler.signals.connect(self._save, signals.spider_closed)

    def _load(self, spider: Spider) -> None:
        vars(spider)["state"] = decode(self.crawl.job.fact(FACT, {}))

    def _save(self, spider: Spider) -> None:
        with self.crawl.writing():
            try:
                self.crawl.job.set_fact(FACT, encode(vars(spider)["state"]))
            except TypeError as error:
                raise TucuxiError(
                    f"spider.state was not saved, as {error}; keep plain values in it."
                ) from None
        self.crawl.commit()
