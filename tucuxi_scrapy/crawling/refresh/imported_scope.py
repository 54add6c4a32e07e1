"""The scope of a job that was made from WARC files, once it goes to the live web."""

from tucuxi_scrapy.crawling.startup.stored_setup import IMPORTED_FACT
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.web.http.mime import is_document
from tucuxi_scrapy.web.seeds.scope import Scope
from tucuxi_scrapy.web.urls.moves import Reach


def add_imported_folders(scope: Scope, job: Database) -> None:
    """Each archived document brings in its folder as a seed would, but opens no private address."""
    if job.fact(IMPORTED_FACT):
        pages = (page for page in job.history.known_urls() if not page.depth)
        urls = (page.url for page in pages if is_document(page.content_type))
        scope.widen(Reach(url) for url in urls if not scope.allows(url))
