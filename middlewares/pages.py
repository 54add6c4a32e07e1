"""Scores and stores the pages that go to a spider's own callback."""

from contextlib import suppress

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.exceptions import DropItem
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component, Stage
from tucuxi_scrapy.spider import ProfileSpider


class PagesMiddleware(Component):
    """Such a page passes Tucuxi's stages alone, and first, so that the callback knows its score."""

    async def process_response(self, request: Request, response: Response) -> Response:
        visit, spider = self.crawl.visits.get(request), self.crawler.spider
        if not visit or visit.errand or not 200 <= response.status < 300:
            return response
        if isinstance(spider, ProfileSpider) and spider.is_plain(request.callback):
            request.meta.pop("tucuxi", None)  # copied from the last page
            return response
        item = self.crawl.profile.item.from_visit(visit, response)
        with suppress(DropItem):
            for pipeline in self.crawler.engine.scraper.itemproc.middlewares:
                if isinstance(pipeline, Stage):
                    await pipeline.process_item(item)
        request.meta["tucuxi"] = dict(ItemAdapter(item))
        return response
