"""The items that go through the pipelines and into feeds."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

from scrapy.http import Headers, Response

from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.web.content import Content


def content_type_of(headers: Headers) -> str | None:
    return (headers.get(b"Content-Type") or b"").partition(b";")[0].decode("latin-1").strip().lower() or None


def content_of(response: Response, *, is_html: bool) -> Content:
    return Content(response.headers.to_string(), getattr(response, "encoding", None), response.body, is_html)


@dataclass
class PageItem:
    """A row of the `pages` table. `visit` and `response` are for the pipelines, and reach no feed."""

    url: str
    status: int
    title: str | None
    content_type: str | None
    language: str | None
    depth: int
    fetched_at: str

    @classmethod
    def from_visit(cls, visit: Visit, response: Response) -> Self:
        page = visit.parse(response)
        item = cls(
            url=visit.link.url,
            status=response.status,
            title=page.title or None if page else None,
            content_type=content_type_of(response.headers),
            language=page.language if page else None,
            depth=visit.link.depth,
            fetched_at=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        item._attach(visit, response)
        return item

    def _attach(self, visit: Visit, response: Response) -> None:
        self.visit = visit
        self.response = response


@dataclass
class ScoredPageItem(PageItem):
    score: float = 0.0
    relevant: bool = False
    concepts: list[str] = field(default_factory=list)
    matched_by: str | None = None
