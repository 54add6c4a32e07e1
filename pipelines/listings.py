"""A sitemap, feed or llms.txt that is a seed stands for the pages that it lists, and is no page itself."""

import asyncio
from collections.abc import Awaitable

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.crawling.internals import wake
from tucuxi_scrapy.crawling.limits import ReplyLimits
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.admission import LISTED
from tucuxi_scrapy.frontier.base import Link, State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.strategies.base import by_depth
from tucuxi_scrapy.utils.compact import batched
from tucuxi_scrapy.web.formats.document import MAX_TEXT_BYTES
from tucuxi_scrapy.web.formats.llms_txt import is_named_llms_txt
from tucuxi_scrapy.web.formats.reading import READING_ERRORS
from tucuxi_scrapy.web.formats.sitemaps import Sitemap, SitemapFile, is_sitemap_or_feed, sitemap_pool
from tucuxi_scrapy.web.http.media import without_media
from tucuxi_scrapy.web.urls.moves import reaches_of_sitemap

RANKED_AT_ONCE = 250
MAX_NESTING = 4  # indexes within indexes, which the protocol forbids and some sites have


class ListingsPipeline(Stage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pool = sitemap_pool()

    def process_page(self, page: PageItem) -> Awaitable[None] | None:
        visit = self.crawl.visit_for(page.response)
        if visit and visit.may_list_seeds and is_sitemap_or_feed(page.content.body, page.url):
            return self._follow(visit, page)
        return None

    async def _follow(self, visit: Visit, page: PageItem) -> None:
        text_limit, _ = ReplyLimits.of(self.crawler).sizes(visit.request)
        file = SitemapFile(page.url, page.content.body, max(text_limit, MAX_TEXT_BYTES))
        try:
            listing = await asyncio.wrap_future(self._pool.submit(file))
        except READING_ERRORS as error:
            visit.end(State.DEFERRED, f"unreadable file: {error}")
        else:
            if page.nofollow:
                visit.end(State.FAILED, "a sitemap or feed that says nofollow")
            elif listing.is_index and visit.link.depth > MAX_NESTING:
                visit.end(State.FAILED, "a sitemap index that is nested too deeply")
            elif await self._queue(visit, listing) or not visit.is_seed:
                visit.end(State.NO_PAGE)
            else:
                visit.end(State.DEFERRED, "a sitemap or feed that lists no page in scope")
        raise DropItem("It is a sitemap or a feed.", log_level="DEBUG")

    async def _queue(self, visit: Visit, listing: Sitemap) -> bool:
        """Whether any URL was in scope. A sitemap's 50,000 are too many to rank and store in one go."""
        admission, has_any = self.crawl.admission, False
        urls = list(listing.anchors) if listing.is_index else without_media(list(listing.anchors))
        reaches = reaches_of_sitemap(visit.link.url, urls)
        if listing.is_index:  # which says nothing of where the pages are
            reaches = [reach._replace(is_page=True) for reach in reaches]
        for batch in batched(reaches):
            with self.crawl.writing():
                admission.widen(batch)
            await asyncio.sleep(0)
        for some in batched(urls, RANKED_AT_ONCE):
            admitted, refused = admission.filter_links(some)
            visit.refused |= refused
            has_any |= bool(admitted)
            with self.crawl.writing():
                links = self._ranked(visit.link, listing, admitted)
                self.crawl.frontier.add(self.crawl.link_limits.sift(links))
            wake(self.crawler)
            await asyncio.sleep(0)
        return has_any

    def _ranked(self, link: Link, listing: Sitemap, urls: list[str]) -> list[Link]:
        """Pages lie one step from the seed, and sitemaps further, so a small budget need not read all."""
        parent = link._replace(depth=max(link.depth, 1) if listing.is_index else 0, evidence=None)
        if self.crawl.arguments.follow:
            links = self.crawl.link_order.rank_listed(parent, {url: listing.anchors[url] for url in urls})
        else:
            links = by_depth(parent, urls)

        def lists_more(url: str) -> bool:
            """A large site's llms.txt names those of its parts, among its pages."""
            return listing.is_index or (link.depth == 0 and is_named_llms_txt(url))

        return [
            each._replace(meta={LISTED: True} | ({"sitemap": True} if lists_more(each.url) else {}))
            for each in links
        ]

    def close_spider(self) -> None:
        self._pool.close()
