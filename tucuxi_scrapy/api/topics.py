"""Scores texts against a topic, with no crawl."""

from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING

from tucuxi_scrapy.api.values import (
    Settings,
    Texts,
    as_json,
    plain_settings,
    python_errors,
    thesaurus_argument,
)
from tucuxi_scrapy.errors import InputError

if TYPE_CHECKING:
    from tucuxi_scrapy.thesaurus.model import Thesaurus
    from tucuxi_scrapy.web.formats.document import Document

TERMS_SHOWN = 8

_scoring = Lock()  # all topics share the lexicon and its caches


@dataclass(frozen=True)
class Score:
    """The columns of these names in `pages`."""

    score: float  # from 0 to 1
    relevant: bool
    concepts: list[str]
    language: str | None


class Topic:
    """A thesaurus with a measure: a sentence, terms, example pages or a file, as a focused crawl takes it.

    The keywords are a crawl's arguments of scoring, such as `measure` and `threshold`. `settings` may
    register a measure of the user's own.
    """

    @python_errors()
    def __init__(self, thesaurus: Texts, *, settings: Settings | None = None, **scoring: object) -> None:
        import scrapy.settings

        from tucuxi_scrapy.crawling.startup.arguments import ScoringArguments
        from tucuxi_scrapy.operations.scoring import DocumentScorer

        given = {name: as_json(value, name) for name, value in scoring.items() if value is not None}
        self.arguments: dict[str, object] = given | {"thesaurus": thesaurus_argument(thesaurus)}
        self.settings = plain_settings(settings)
        checked = ScoringArguments.check(self.arguments, scrapy.settings.Settings(self.settings))
        with _scoring:
            self._scorer = DocumentScorer(checked)
        self.thesaurus: Thesaurus = checked.topic
        self.measure: str = checked.measure
        self.threshold: float = checked.least_score

    @property
    def terms(self) -> list[str]:
        """As they were understood. An excluded term begins with "-"."""
        return [f"{'-' * concept.excluded}{concept.term}" for concept in self.thesaurus.concepts]

    def score(self, text: str, *, title: str = "", language: str | None = None) -> Score:
        """Of plain text, in which an empty line ends a paragraph. `language` is what a page would declare."""
        from tucuxi_scrapy.web.formats.document import read_plain_text

        document = read_plain_text("", _checked(text), title)
        document.language = language
        return self._score(document)

    def score_html(self, html: str) -> Score:
        """Of a whole page, with its title and headings and without its menus."""
        from tucuxi_scrapy.web.formats.document import Document
        from tucuxi_scrapy.web.html.page import parse_html

        page = parse_html("http://localhost/", _checked(html))
        return self._score(Document(page.title, page.blocks(), page.language))

    def __repr__(self) -> str:
        terms = self.terms[:TERMS_SHOWN] + ["…"] * (len(self.terms) > TERMS_SHOWN)
        return f"<Topic {', '.join(terms)}: {self.measure}, relevant from {self.threshold:g}>"

    @python_errors()
    def _score(self, document: "Document") -> Score:
        with _scoring:
            page = self._scorer.score(document)
        return Score(page["score"], page.relevant, page.concepts, page.language)


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"A value of the type {type(text).__name__} cannot be scored; give one text.")
    return text.encode(errors="replace").decode()  # the tokenizer refuses lone surrogates
