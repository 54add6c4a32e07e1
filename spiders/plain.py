"""`scrapy crawl plain`"""

from tucuxi_scrapy.spider import ProfileSpider


class PlainSpider(ProfileSpider):
    """Fetches the seeds' sites breadth-first, and keeps their pages."""

    name = "plain"
