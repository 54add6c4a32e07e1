"""Learns wrappers, and extracts records with them."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tucuxi_scrapy.api.child import run_in_child
from tucuxi_scrapy.api.values import Settings, StrPath, Texts, as_json, as_path, python_errors, text_list
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.terminal import share_text
from tucuxi_scrapy.wrappers.marks.files import PageMarks, checked_mark, merged, read_marks
from tucuxi_scrapy.wrappers.records import ExtractedRecords, read_wrapper

if TYPE_CHECKING:
    from tucuxi_scrapy.wrappers import wrapper

Marks = Mapping[str, object]
"""A page's marks, as a line of a file has them. With "html", the page is not fetched."""


@python_errors()
def learn(
    marks: StrPath | Marks | Iterable[Marks], *, job: StrPath | None = None, settings: Settings | None = None
) -> "Wrapper":
    """Learns from a file of marks, or from dicts such as {"url": …, "records": [{"title": "Emma"}]}.

    With `job`, it keeps the fields and the repairs of that crawl's wrapper.
    """
    from tucuxi_scrapy.operations.wrappers import SourcePage, learn_from

    if isinstance(marks, str | os.PathLike):
        checked, pages = read_marks(as_path(marks)), dict[str, list[str]]()
    else:
        checked, pages = _given_marks([marks] if isinstance(marks, Mapping) else marks)
    pages |= _fetch([mark.source for mark in checked if mark.source not in pages], settings)
    by_source = {source: SourcePage(*page) for source, page in pages.items()}
    return Wrapper(learn_from(checked, by_source, as_path(job) if job else None))


class Wrapper:
    """Rules that read records from the pages of one site. Get one from `learn` or `Wrapper.load`."""

    def __init__(self, learned: "wrapper.Wrapper") -> None:
        self._wrapper = learned

    @classmethod
    @python_errors()
    def load(cls, source: StrPath) -> Self:
        """From a file, its URL, or the folder of a job that used it."""
        return cls(read_wrapper(os.fspath(source)))

    @property
    def fields(self) -> list[str]:
        return list(self._wrapper.fields)

    @property
    def confidence(self) -> dict[str, float]:
        """How sure it is of each field, from 0 to 1. Below 0.9, mark another page."""
        return self._wrapper.confidence()

    def save(self, path: StrPath) -> None:
        from tucuxi_scrapy.operations.wrappers import write_wrapper

        write_wrapper(self._wrapper, as_path(path))

    def to_json(self) -> str:
        return self._wrapper.to_json()

    def extract(self, html: str, url: str = "") -> list[dict[str, Any]]:
        """The page's rows, as in the table `records`. Links are resolved against `url`.

        A doubtful value is None, and `_doubts` says why. A page of another kind has no rows.
        """
        from tucuxi_scrapy.wrappers.page import PageMarkup

        extraction = self._wrapper.read(PageMarkup(url, _checked_html(html, "The page")))
        if extraction.needs_repair and not extraction.records:
            warnings.warn(
                f"{url or 'The page'} gave no records; if its site has changed, learn the wrapper again.",
                stacklevel=2,
            )
        return [dict(row) for row in ExtractedRecords.of(url, extraction, self.fields).rows]

    def extract_from(self, sources: Texts, *, settings: Settings | None = None) -> list[dict[str, Any]]:
        """As `extract`, for the page at each URL or in each file. It raises if one cannot be fetched."""
        names = text_list(sources, "sources")
        pages = _fetch(names, settings)
        return [row for url, html in map(pages.__getitem__, names) for row in self.extract(html, url)]

    def __repr__(self) -> str:
        return (
            f"<Wrapper {', '.join(f'{name} {share_text(sure)}' for name, sure in self.confidence.items())}>"
        )


def _given_marks(entries: Iterable[object]) -> tuple[list[PageMarks], dict[str, list[str]]]:
    """With the URL and HTML of each page that came with its marks, by source."""
    marks, pages = list[PageMarks](), dict[str, list[str]]()
    for number, given in enumerate(entries):
        place = f"marks[{number}]"
        entry = json.loads(json.dumps(as_json(given, place)), parse_int=str, parse_float=str)  # as in a file
        has_html = isinstance(entry, dict) and "html" in entry
        marks.append(mark := checked_mark(entry | {"file": place} if has_html else entry, Path(), place))
        if has_html:
            pages[mark.source] = [f"file:///{number}.html", _checked_html(entry["html"], place)]
    return merged(marks, "The list"), pages


def _checked_html(html: object, name: str) -> str:
    if not isinstance(html, str) or "<" not in html:
        raise InputError(f"{name} is no HTML; give its markup as a str, or use extract_from() for a URL.")
    return html


def _fetch(sources: list[str], settings: Settings | None) -> dict[str, list[str]]:
    """The URL and HTML of each source."""
    return run_in_child("fetch", settings, sources=sources) if sources else {}
