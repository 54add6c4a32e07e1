"""A thesaurus: the concepts that a crawl looks for."""

import json
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from tucuxi_scrapy.errors import InputError

FORMAT_VERSION = 2


class Label(NamedTuple):
    text: str
    language: str | None = None  # a primary subtag such as "it"; None if the file does not say


@dataclass(frozen=True)
class Concept:
    term: str  # its name in results; no two concepts share one
    offset: int | None  # of its noun synset in WordNet 3.0; None if it extends WordNet
    labels: tuple[Label, ...] = ()  # its SYN terms and translations; they and the term match as written
    weight: float = 1.0  # above 0
    excluded: bool = False  # it counts against a page
    broader: tuple[int, ...] = ()  # BT, by concept number; NT is the reverse
    related: tuple[int, ...] = ()  # RT, held by both concepts


class ExamplePage(NamedTuple):
    source: str  # its URL or file
    text: str  # its title and first paragraphs
    is_wanted: bool = True


@dataclass(frozen=True)
class Thesaurus:
    concepts: tuple[Concept, ...]
    description: str = ""  # the topic in a sentence or a paragraph
    examples: tuple[ExamplePage, ...] = ()

    def to_json(self) -> str:
        """In the oldest format that holds it, as a job knows its thesaurus by this text."""
        stored = asdict(self)
        if not (self.description or self.examples):
            return json.dumps({"version": 1, "concepts": stored["concepts"]}, ensure_ascii=False)
        return json.dumps({"version": FORMAT_VERSION, **stored}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            stored = json.loads(text)
            if 1 <= stored["version"] <= FORMAT_VERSION:
                examples = tuple(ExamplePage(*example) for example in stored.get("examples", ()))
                return cls(tuple(map(_concept, stored["concepts"])), stored.get("description", ""), examples)
        except (ValueError, KeyError, TypeError):
            pass
        raise InputError("The stored thesaurus is damaged or from another version; start a new job.")


def _concept(stored: dict[str, Any]) -> Concept:
    lists = {name: tuple(stored[name]) for name in ("broader", "related")}
    lists["labels"] = tuple(Label(*label) for label in stored["labels"])
    fields: dict[str, Any] = stored | lists
    return Concept(**fields)
