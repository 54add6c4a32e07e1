"""Makes Markdown in processes of limited time and memory, as a file may stall or crash its parser."""

from collections.abc import Callable

from tucuxi_scrapy.utils.processes import Pool, limit_memory
from tucuxi_scrapy.web.formats.document import MAX_MEMORY_BYTES, MAX_SECONDS
from tucuxi_scrapy.web.formats.reading import File


def markdown_pool(size: int = 0) -> Pool[File, str]:
    return Pool(_converter, size, timeout=MAX_SECONDS)


def _converter() -> Callable[[File], str]:
    """Only the pool's processes load what extracts a text, and they load nothing of Scrapy."""
    from tucuxi_scrapy.texts.extraction import titled_markdown

    limit_memory(MAX_MEMORY_BYTES)
    return titled_markdown
