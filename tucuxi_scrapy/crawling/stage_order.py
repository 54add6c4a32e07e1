"""Checks, before anything is fetched, that every pipeline gets the fields that it needs."""

from collections.abc import Iterator
from typing import Any

from scrapy.settings import BaseSettings
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object

from tucuxi_scrapy.crawling.setup import CrawlSetup
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.items import COLUMNS

FROM_PARSER = {*COLUMNS, "text", "blocks", "links", "anchors"}
_ONLY_IF_DECLARED = {"chains", "embedding"}  # a pipeline that says nothing may set any other field


def check_stages(setup: CrawlSetup, settings: BaseSettings) -> set[str]:
    """Returns all that is needed."""
    provided, needed, has_undeclared = set(FROM_PARSER), set[str](), False
    for pipeline in _pipelines(settings):
        needs = set(
            pipeline.needs_in(setup) if hasattr(pipeline, "needs_in") else getattr(pipeline, "needs", ())
        )
        for name in sorted(needs - provided):
            if name in _ONLY_IF_DECLARED or not has_undeclared:
                raise InputError(
                    f"{pipeline.__name__} needs the page's {name}, which no earlier pipeline provides; "
                    "put one that does before it in ITEM_PIPELINES, or take it out."
                )
        needed |= needs
        provided.update(getattr(pipeline, "provides", ()))
        has_undeclared |= not hasattr(pipeline, "provides")
    return needed


def _pipelines(settings: BaseSettings) -> Iterator[Any]:
    try:
        yield from map(
            load_object,
            build_component_list(settings.get_component_priority_dict_with_base("ITEM_PIPELINES")),
        )
    except (ImportError, NameError, ValueError) as error:
        raise InputError(f"Cannot load a pipeline ({error}); check ITEM_PIPELINES.") from None
