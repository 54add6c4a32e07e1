"""The page item, which is all that the stages of a crawl share."""

from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from itemadapter import ItemAdapter
from itemadapter.adapter import DictAdapter
from scrapy.http import Response

from tucuxi_scrapy.web.html.blocks import Block, Region
from tucuxi_scrapy.web.html.page import Anchor, resolve
from tucuxi_scrapy.web.html.page_kinds import PageKind
from tucuxi_scrapy.web.http.content import Content

if TYPE_CHECKING:
    from tucuxi_scrapy.job.features import PageFeatures
    from tucuxi_scrapy.relevance.chains import LexicalChains
    from tucuxi_scrapy.relevance.hybrid.scorer import PageEmbedding
    from tucuxi_scrapy.relevance.scorers import Relevance
    from tucuxi_scrapy.web.formats.document import Document
    from tucuxi_scrapy.wrappers.records import ExtractedRecords

COLUMNS = ("url", "status", "title", "content_type", "language", "depth", "fetched_at", "kind")
SCORE_COLUMNS = ("score", "relevant", "concepts", "matched_by")
OTHER_FIELDS = ("text", "blocks", "links", "anchors", "chains", "embedding")
FIELDS = frozenset(COLUMNS + SCORE_COLUMNS + OTHER_FIELDS)


@dataclass(eq=False, repr=False)
class PageItem(MutableMapping[str, Any]):
    """A fetched page. Read and write a field as an attribute, by its name, or through `ItemAdapter`.

    A name that is no field makes an extra column. Iterating gives the columns alone, which is what feeds and
    the `pages` table get.
    """

    url: str
    status: int = 200
    title: str | None = None
    content_type: str | None = None
    language: str | None = None
    depth: int = 0
    fetched_at: str = ""
    kind: PageKind | None = None
    score: float | None = None  # from 0 to 1
    concepts: list[str] = field(default_factory=list)
    matched_by: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)  # its hyperlinks, as normalised URLs
    embedding: "PageEmbedding | None" = None

    # For the stages.
    response: Response = field(init=False)
    content: Content = field(init=False)
    threshold: float = 0.5
    relevant_override: bool | None = None
    noindex: bool = False
    nofollow: bool = False
    leads: list[str] = field(default_factory=list)  # URLs that are followed, but are no hyperlinks
    sitemaps: list[str] = field(default_factory=list)
    parts: dict[str, Any] = field(default_factory=dict)  # what the parser extracted, by name
    extract: "Callable[[PageItem, str], Any]" = lambda page, name: None  # a part that it did not

    parsed_links: list[str] = field(default_factory=list)
    analyses: tuple[str, ...] = ()  # the parts that were worked out from its text
    stages_passed: set[object] = field(default_factory=set)

    # Stored with the page.
    edges: list[str] = field(default_factory=list)
    signs: tuple[int, bytes] | None = None
    features: "PageFeatures | None" = None
    own_score: float | None = None  # as the measure gave it
    records: "ExtractedRecords | None" = None

    @property
    def relevant(self) -> bool:
        """Whether it is no listing and its score reaches the threshold, unless a stage has said otherwise."""
        return self._is_relevant_by_rule if self.relevant_override is None else self.relevant_override

    @relevant.setter
    def relevant(self, value: bool) -> None:
        self.relevant_override = bool(value)

    @property
    def is_overruled(self) -> bool:
        """Whether a pipeline has changed its score, which the job's later pages then leave alone."""
        return self.score != self.own_score

    @property
    def text(self) -> str:
        """The title and the visible text without menus, a paragraph a line."""
        return "\n".join(block.text for block in self.blocks)

    @text.setter
    def text(self, value: str) -> None:
        regions = {block.text: block.region for block in self.blocks}
        self.blocks = [Block(regions.get(line, Region.BODY), line) for line in value.splitlines() if line]
        for name in self.analyses:
            self.parts.pop(name, None)

    @property
    def has_text(self) -> bool:
        return bool(self.title or self.blocks)

    @cached_property
    def blocks(self) -> list[Block]:
        """The paragraphs of `text`, each with its region."""
        return self.part("blocks") or []

    @cached_property
    def anchors(self) -> dict[str, Anchor]:
        """What the page says about each of its links."""
        return self.part("anchors") or {}

    @cached_property
    def chains(self) -> "LexicalChains | None":
        """Its senses and lexical chains, in a crawl that has a topic."""
        return self.part("chains")  # type: ignore[no-any-return]

    def set_document(self, document: "Document") -> None:
        """Takes what was read from a file that is not HTML."""
        self.title, self.blocks, self.anchors = document.title or None, document.blocks, document.anchors()
        self.links, self.leads, self.sitemaps = document.links, document.leads, document.sitemaps
        self.kind = document.kind

    def set_relevance(self, relevance: "Relevance") -> None:
        self["score"], self.concepts = round(float(relevance.score), 6), relevance.concepts
        self.matched_by, self.features, self.own_score = relevance.matched_by, relevance.features, self.score
        if not self.has_text:  # it was read in the default language, and nothing could match
            self.language = self.matched_by = None
        if relevance.verdict is not None:
            self.relevant = relevance.verdict

    def valid_links(self) -> list[str]:
        """`links`, with any that a pipeline added made absolute, or left out if they lead to no page."""
        if self.links != self.parsed_links:
            self.parsed_links = resolve(self.links, self.url)
            self.links = self.parsed_links.copy()
        return self.links

    def part(self, name: str) -> Any:
        if name not in self.parts:
            self.parts[name] = self.extract(self, name)
        return self.parts[name]

    def row(self) -> dict[str, Any]:
        """What the job keeps. A page that is relevant by its score alone follows a later threshold."""
        row = {name: self[name] for name in COLUMNS + (() if self.score is None else SCORE_COLUMNS)}
        may_differ = self.features or self.relevant != self._is_relevant_by_rule  # later pages move its score
        return row | {
            "relevant": self.relevant_override if may_differ else None,
            "extra": self.extra,
            "features": self.features,
            "is_overruled": self.is_overruled,
        }

    @property
    def _is_relevant_by_rule(self) -> bool:
        return self.score is not None and self.score >= self.threshold and self.kind != "listing"

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name) if name in FIELDS else self.extra[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if name == "score" and value is not None and not 0 <= (value := float(value)) <= 1:
            raise ValueError(f"A page's score is from 0 to 1, not {value}.")
        if name == "kind" and value not in (None, *get_args(PageKind)):
            raise ValueError(f"A page's kind is content or listing; put {value!r} in a column of your own.")
        if name == "url" and value != self.url:
            raise ValueError("A page's url is the one that was fetched; put another in a column of your own.")
        if name in FIELDS:
            setattr(self, name, value)
        else:
            self.extra[name] = value

    def __delitem__(self, name: str) -> None:
        """A declared field cannot go, so it is emptied."""
        if name in FIELDS:
            self[name] = PageItem(self.url)[name]
        else:
            del self.extra[name]

    def __contains__(self, name: object) -> bool:
        return name in FIELDS or name in self.extra

    def __iter__(self) -> Iterator[str]:
        yield from COLUMNS
        yield from () if self.score is None else SCORE_COLUMNS
        yield from self.extra

    def __len__(self) -> int:
        return len(COLUMNS) + len(SCORE_COLUMNS) * (self.score is not None) + len(self.extra)

    def __repr__(self) -> str:
        return f"PageItem({dict(self)})"


class PageAdapter(DictAdapter):
    @classmethod
    def is_item(cls, item: Any) -> bool:
        return isinstance(item, PageItem)

    @classmethod
    def is_item_class(cls, item_class: type) -> bool:
        return issubclass(item_class, PageItem)


ItemAdapter.ADAPTER_CLASSES.appendleft(PageAdapter)  # type: ignore[attr-defined]
