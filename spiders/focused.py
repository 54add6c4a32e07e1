"""`scrapy crawl focused`"""

from tucuxi_scrapy.spider import ProfileSpider


class FocusedSpider(ProfileSpider):
    """Finds the pages about the topic of a thesaurus, with as few fetches as it can."""

    name = "focused"
    profile = "focused"
