"""A thesaurus: the concepts that a crawl looks for."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.words import Phrases, key_of, plural_of

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Concept:
    term: str
    offset: int | None  # of its noun synset in WordNet 3.0; None if the term matches only as written


@dataclass(frozen=True)
class Thesaurus:
    concepts: tuple[Concept, ...]

    def unknown_terms(self) -> Phrases:
        """The terms that WordNet lacks, and their plurals, each with the number of its concept."""
        keys = {key_of(c.term): number for number, c in enumerate(self.concepts) if c.offset is None}
        return Phrases({plural_of(key): number for key, number in keys.items()} | keys)

    def to_json(self) -> str:
        return json.dumps({"version": FORMAT_VERSION, **asdict(self)}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            stored = json.loads(text)
            if stored["version"] == FORMAT_VERSION:
                return cls(tuple(Concept(**concept) for concept in stored["concepts"]))
        except (ValueError, KeyError, TypeError):
            pass
        raise InputError("The stored thesaurus is damaged or from another version; start a new job.")
