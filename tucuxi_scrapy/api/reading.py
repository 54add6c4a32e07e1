"""Reads pages and files as Markdown, with no job."""

import os
from collections.abc import Iterable
from typing import overload

from tucuxi_scrapy.api.child import error_from, run_in_child
from tucuxi_scrapy.api.values import Settings, StrPath, Texts, text_list
from tucuxi_scrapy.errors import TucuxiError


@overload
def read(sources: StrPath, *, settings: Settings | None = None) -> str: ...  # type: ignore[overload-overlap]
@overload
def read(sources: Iterable[StrPath], *, settings: Settings | None = None) -> dict[str, str | TucuxiError]: ...
def read(sources: Texts, *, settings: Settings | None = None) -> str | dict[str, str | TucuxiError]:
    """The main text of a URL or a file as Markdown, as `tucuxi read` gives it.

    A list gives a dict, in which a source that failed has its error, so that the others are not lost.
    """
    found = run_in_child("read", settings, sources=text_list(sources, "A source"))
    texts = {source: text if isinstance(text, str) else error_from(text) for source, text in found.items()}
    if not isinstance(sources, str | os.PathLike):
        return texts
    [text] = texts.values()
    if isinstance(text, TucuxiError):
        raise text
    return text
