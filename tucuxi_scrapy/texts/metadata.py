"""The author and the date that a page states. Neither is guessed."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from tucuxi_scrapy.web.html.declared import linked_data

_AUTHOR_TAGS = ("citation_author", "author", "dc.creator", "dcterms.creator", "article:author")
_DATE_TAGS = (
    *("article:published_time", "citation_publication_date", "citation_date", "datepublished"),
    *("dcterms.issued", "dc.date.issued", "dc.date", "dcterms.date", "date", "pubdate"),
)
_AUTHOR_ELEMENTS = "[itemprop~=author] [itemprop~=name], a[rel~=author], .authorgroup .author, .p-author"
_DATE_ELEMENTS = "time[itemprop~=datePublished], time[pubdate], time.published, time.dt-published"
_LONGEST_NAME = 200
_find_date = re.compile(r"\s*(\d{4})[-/](\d\d?)[-/](\d\d?)(?!\d)").match


def author_and_date(tree: LexborHTMLParser) -> tuple[str | None, str | None]:
    """Several authors are joined by semicolons. The date is that of publication, as 2024-03-01."""
    tags: dict[str, list[str]] = {}
    for meta in tree.css("meta[content]"):
        name = meta.attrs.sget("name") or meta.attrs.sget("property") or meta.attrs.sget("itemprop")
        tags.setdefault(name.lower(), []).append(meta.attrs.sget("content"))
    things = [thing.data for thing in linked_data(tree) if thing.type not in ("Review", "Comment")]
    names = {thing["@id"]: thing.get("name") for thing in things if isinstance(thing.get("@id"), str)}
    authors = [
        *([_name_of(author, names) for author in _listed(thing.get("author"))] for thing in things),
        *(tags.get(name, []) for name in _AUTHOR_TAGS),
        [node.text() for node in tree.css(_AUTHOR_ELEMENTS)[:1]],
    ]
    articles = tree.tags("article")
    times = tree.css(_DATE_ELEMENTS) + (articles[0].css("time")[:1] if len(articles) == 1 else [])
    dates = [
        *(str(thing.get("datePublished")) for thing in things),
        *(text for name in _DATE_TAGS for text in tags.get(name, [])),
        *(node.attrs.sget("datetime") for node in times),
    ]
    return next(filter(None, map(_joined, authors)), None), next(filter(None, map(_iso_date, dates)), None)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _name_of(author: Any, names: dict[str, Any]) -> str:
    name = author.get("name") or names.get(str(author.get("@id"))) if isinstance(author, dict) else author
    return name if isinstance(name, str) else ""


def _joined(authors: list[str]) -> str:
    names = (" ".join(author.encode(errors="replace").decode().split()) for author in authors)
    return "; ".join(
        dict.fromkeys(name for name in names if 0 < len(name) <= _LONGEST_NAME and "://" not in name)
    )


def _iso_date(text: str) -> str | None:
    with suppress(ValueError):
        if found := _find_date(text):
            return date(*map(int, found.groups())).isoformat()
    return None
