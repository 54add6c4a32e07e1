"""Where the parts of a concept map go."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tucuxi_scrapy.relevance.explanation import Explanation

CHAINS = 6  # one for each hue
CHAIN_WORDS = 3
CONCEPTS = 6
CONCEPT_WORDS = 4


class ConceptMap(NamedTuple):
    """Three columns: chains, the page's words and the thesaurus's concepts."""

    chains: list[str]
    words: list[tuple[str, int | None]]  # each with its chain
    concepts: list[str]
    evidence: list[tuple[int, int, float, bool]]  # a word, a concept, its share of the most, implied


def chain_numbers(explanation: "Explanation") -> dict[str, int]:
    """The chain of each word that is in one of the best."""
    return {word: number for number, chain in enumerate(explanation.chains[:CHAINS]) for word in chain.words}


def concept_map(explanation: "Explanation") -> ConceptMap:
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
