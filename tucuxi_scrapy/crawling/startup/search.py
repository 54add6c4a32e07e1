"""Seeds from a SearXNG instance: queries made of a thesaurus, and the URLs in its answers."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np

from tucuxi_scrapy.lexicon.model import Lexicon
from tucuxi_scrapy.lexicon.words import key_of
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus
from tucuxi_scrapy.web.urls.normalising import normalise

LEADING_TERMS = 3
SENTENCE_WORDS = 16


def make_queries(thesaurus: Thesaurus, lexicon: Lexicon, count: int) -> list[str]:
    """The description and the examples' titles; the central terms together; then each term, and each
    synonym, with one that settles its sense."""
    concepts = _central_first(thesaurus, lexicon)[:count]
    terms = [_as_words(concept.term) for concept in concepts]

    def queries() -> Iterator[str]:
        yield from filter(None, map(_as_sentence, _statements(thesaurus)[: count // 2]))
        yield " ".join(terms[:LEADING_TERMS])
        names = [[term, *_synonyms(concept, lexicon)] for term, concept in zip(terms, concepts, strict=True)]
        # The first synonyms take turns with the terms, or a long thesaurus would leave them no room.
        pairs = sorted(
            (rank + place, place, rank) for rank, row in enumerate(names) for place in range(len(row))
        )
        for _, place, rank in pairs:
            yield " ".join([names[rank][place], *[term for term in terms[:2] if term != terms[rank]][:1]])

    distinct: dict[frozenset[str], str] = {}
    for query in queries():
        distinct.setdefault(frozenset(query.split()), query)
    return list(islice(distinct.values(), count))


def query_url(instance: str, query: str) -> str:
    endpoint = instance.partition("?")[0].rstrip("/").removesuffix("/search")
    url = normalise(f"{endpoint}/search?{urlencode({'q': query, 'format': 'json'})}")
    assert url is not None
    return url


class SearchAnswer(NamedTuple):
    urls: list[str]
    failed_engines: list[str]  # each with its reason, such as "google: CAPTCHA"


def read_answer(body: bytes) -> SearchAnswer:
    """Raises ValueError for what is no answer of SearXNG's."""
    try:
        answer = json.loads(body)
        urls = [normalise(str(result.get("url"))) for result in answer["results"]]
        failed = answer.get("unresponsive_engines") or ()
        engines = [": ".join(map(str, each)) if isinstance(each, list) else str(each) for each in failed]
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError from error
    return SearchAnswer([url for url in urls if url], engines)


def _central_first(thesaurus: Thesaurus, lexicon: Lexicon) -> list[Concept]:
    """By weight, and then by how much of their context the concepts share with the others."""
    concepts = [concept for concept in thesaurus.concepts if not concept.excluded]
    known = [concept for concept in concepts if concept.offset]
    contexts = lexicon.synsets.context[
        np.searchsorted(lexicon.synsets.offsets, [c.offset or 0 for c in known])
    ]
    shared = contexts @ contexts.sum(axis=0) - contexts.multiply(contexts).sum(axis=1)
    centrality = dict(zip((concept.term for concept in known), shared.tolist(), strict=True))
    return sorted(concepts, key=lambda concept: (-concept.weight, -centrality.get(concept.term, 0)))


def _synonyms(concept: Concept, lexicon: Lexicon) -> list[str]:
    names = [label.text for label in concept.labels]
    if concept.offset:
        vocabulary = lexicon.vocabulary
        senses = np.flatnonzero(
            vocabulary.sense_synset == np.searchsorted(lexicon.synsets.offsets, concept.offset)
        )
        usual = senses[vocabulary.sense_prior[senses] > 0.5]  # other words would find other things
        names += [
            vocabulary.words[word] for word in np.searchsorted(vocabulary.first_sense, usual, "right") - 1
        ]
    return [name for name in dict.fromkeys(map(_as_words, names)) if name != _as_words(concept.term)]


def _statements(thesaurus: Thesaurus) -> list[str]:
    titles = (page.text.splitlines()[0] for page in thesaurus.examples if page.is_wanted)
    return list(filter(None, [thesaurus.description, *titles]))


def _as_sentence(text: str) -> str:
    """Its first words, without the marks that SearXNG reads as commands."""
    return " ".join(re.findall(r"\w[^\s,;:!?\"()]{0,60}", text)[:SENTENCE_WORDS]).rstrip(".")


def _as_words(term: str) -> str:
    """Without the marks that SearXNG reads as commands, such as !images and :fr. A phrase is quoted."""
    words = [word for word in key_of(term).split() if word[0].isalnum()]
    return f'"{" ".join(words)}"' if len(words) > 1 else "".join(words)
