"""`scrapy crawl national`"""

from tucuxi_scrapy.spider import ProfileSpider


class NationalSpider(ProfileSpider):
    """Crawls a whole country's domain, breadth-first and politely, for its link graph."""

    name = "national"
    profile = "national"
