"""A stored page's text with a passage and the words of its chains picked out, and its concept map."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup

from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.lexicon.model import Vocabulary
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.lexicon.words import located_tokens, lower
from tucuxi_scrapy.operations.views.reading import TextExcerpt, excerpt_of, start_that_shows
from tucuxi_scrapy.passages.fragments import passage_spans
from tucuxi_scrapy.relevance.explanation import Explanation
from tucuxi_scrapy.texts.store import TextStore

CHAINS = 6  # one for each hue
CHAIN_WORDS = 3
CONCEPTS = 6
CONCEPT_WORDS = 4

Piece = tuple[str, int | None]  # text, and the number of its chain

_CHAIN = Markup('<mark style="--hue: var(--hue-{})" title="Chain: {}">{}</mark>')
_PASSAGE = Markup('<mark class="found">{}</mark>')
_PASSAGE_START = Markup('<mark class="found" id="passage" tabindex="-1">{}</mark>')


class ConceptMap(NamedTuple):
    """Three columns: chains, the page's words and the thesaurus's concepts."""

    chains: list[str]
    words: list[tuple[str, int | None]]  # each with its chain
    concepts: list[str]
    evidence: list[tuple[int, int, float, bool]]  # a word, a concept, its share of the most, implied


def chain_numbers(explanation: Explanation) -> dict[str, int]:
    """The chain of each word that is in one of the best."""
    return {word: number for number, chain in enumerate(explanation.chains[:CHAINS]) for word in chain.words}


def concept_map(explanation: Explanation) -> ConceptMap:
    chains, chain_of = explanation.chains[:CHAINS], chain_numbers(explanation)
    terms = [term for term in explanation.terms if term.evidence][:CONCEPTS]
    shown_evidence = [
        (noun, number) for number, term in enumerate(terms) for noun in term.evidence[:CONCEPT_WORDS]
    ]
    shown = [word for chain in chains for word in chain.words[:CHAIN_WORDS]] + [
        noun.word for noun, _ in shown_evidence
    ]
    words = sorted(dict.fromkeys(shown), key=lambda word: chain_of.get(word, CHAINS))
    most = max((noun.part for noun, _ in shown_evidence), default=0) or 1
    return ConceptMap(
        [chain.origin for chain in chains],
        [(word, chain_of.get(word)) for word in words],
        [term.term for term in terms],
        [(words.index(noun.word), number, noun.part / most, noun.implied) for noun, number in shown_evidence],
    )


class HighlightedText(NamedTuple):
    excerpt: TextExcerpt
    html: Markup
    has_passage: bool


def highlighted_text(
    job: Job, page_id: int, explanation: Explanation | None, start: int = 0, passage: str = ""
) -> HighlightedText:
    """From the character `start` on or, given the key of a passage, around that."""
    text = TextStore(job).get(page_id)
    whole = text.paragraphs if text else []
    spans = passage_spans(text, passage) if text and passage else []
    excerpt = excerpt_of(whole, start_that_shows(whole, spans) if spans else start)
    chains = chain_numbers(explanation) if explanation else {}
    passage_marks = iter([_PASSAGE_START])

    def coloured(part: str) -> str:
        if not (explanation and chains):
            return part
        return Markup().join(
            piece if chain is None else _CHAIN.format(chain + 1, explanation.chains[chain].origin, piece)
            for piece, chain in pieces(part, load_lexicon(explanation.language).vocabulary, chains)
        )

    def highlight(text: str, place: int) -> Markup:
        return Markup().join(
            next(passage_marks, _PASSAGE).format(coloured(part)) if is_inside else coloured(part)
            for part, is_inside in _split_at(spans, text, place)
            if part
        )

    return HighlightedText(excerpt, excerpt.html(highlight), bool(spans))


def _split_at(spans: list[range], text: str, place: int) -> Iterator[tuple[str, bool]]:
    """The parts of a text that begins at this place, each with whether it is in a span."""
    edges = [edge - place for span in spans for edge in (span.start, span.stop)]
    for start, end in pairwise([0, *(edge for edge in edges if 0 < edge < len(text)), len(text)]):
        yield text[start:end], any(place + start in span for span in spans)


def pieces(text: str, vocabulary: Vocabulary, chains: dict[str, int]) -> Iterator[Piece]:
    (tokens, places), done = located_tokens(text), 0
    for first, after, form in vocabulary.phrases.find(lower(tokens)):
        if (chain := chains.get(vocabulary.words[vocabulary.form_word[form]])) is not None:
            start = max(places[first].start, done)  # one character may hold two tokens
            yield text[done:start], None
            yield text[start : (done := places[after - 1].stop)], chain
    yield text[done:], None
