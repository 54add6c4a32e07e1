"""`scrapy crawl wrapper`"""

from tucuxi_scrapy.spider import ProfileSpider


class WrapperSpider(ProfileSpider):
    """Extracts records with a learned wrapper, verifies them, and repairs the wrapper if the site changed."""

    name = "wrapper"
    profile = "wrapper"
