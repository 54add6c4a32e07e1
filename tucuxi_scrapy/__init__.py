"""Tucuxi: focused, national and wrapper crawls on Scrapy. These names are its Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.version import __version__

__all__ = [
    "Answer",
    "Audit",
    "Crawl",
    "IncompleteAnswerError",
    "InputError",
    "Job",
    "Page",
    "Passage",
    "Score",
    "Status",
    "Table",
    "Topic",
    "TucuxiError",
    "Wrapper",
    "__version__",
    "crawl",
    "embed",
    "learn",
    "open_job",
    "query",
    "read",
]

# Every command and every pool's process imports this package, so each name is loaded at its first use.
_NAMES_BY_MODULE = {
    "api.audits": ("Audit",),
    "api.crawls": ("Crawl", "Page", "crawl"),
    "api.jobs": ("Job", "embed", "open_job"),
    "api.queries": ("Answer", "IncompleteAnswerError", "query"),
    "api.reading": ("read",),
    "api.tables": ("Table",),
    "api.topics": ("Score", "Topic"),
    "api.wrappers": ("Wrapper", "learn"),
    "job.status": ("Status",),
    "passages.search": ("Passage",),
}

if TYPE_CHECKING:
    from tucuxi_scrapy.api.audits import Audit
    from tucuxi_scrapy.api.crawls import Crawl, Page, crawl
    from tucuxi_scrapy.api.jobs import Job, embed, open_job
    from tucuxi_scrapy.api.queries import Answer, IncompleteAnswerError, query
    from tucuxi_scrapy.api.reading import read
    from tucuxi_scrapy.api.tables import Table
    from tucuxi_scrapy.api.topics import Score, Topic
    from tucuxi_scrapy.api.wrappers import Wrapper, learn
    from tucuxi_scrapy.job.status import Status
    from tucuxi_scrapy.passages.search import Passage
else:  # a type checker would take any name for defined

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
