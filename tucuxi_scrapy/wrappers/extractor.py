"""Applies a wrapper in the process that parses a crawl's pages."""

from functools import lru_cache

from tucuxi_scrapy.web.html import HtmlPage
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.wrapper import Extraction, Wrapper


def extract_with(wrapper_json: str, page: HtmlPage) -> Extraction:
    return _wrapper(wrapper_json).read(PageMarkup(page.url, page.tree.clone(), page.encoding))


@lru_cache(maxsize=2)
def _wrapper(text: str) -> Wrapper:
    return Wrapper.from_json(text, "The wrapper")
