"""Where the parts of the host graph and of a concept map go."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.lexicon.model import Floats

if TYPE_CHECKING:
    from tucuxi_scrapy.relevance.explanation import Explanation

HOSTS = 24
CHAINS = 6  # one for each hue
CHAIN_WORDS = 3
CONCEPTS = 6
CONCEPT_WORDS = 4


class DiagramHost(NamedTuple):
    name: str
    pages: int
    x: float  # on the unit circle
    y: float


class HostDiagram(NamedTuple):
    """The hosts of highest PageRank on a circle, and the summary of the graph of pages."""

    hosts: list[DiagramHost]
    links: list[tuple[DiagramHost, DiagramHost, int]]  # with the number of links between their pages
    host_count: int
    summary: dict[str, Any]


class ConceptMap(NamedTuple):
    """Three columns: chains, the page's words and the thesaurus's concepts."""

    chains: list[str]
    words: list[tuple[str, int | None]]  # each with its chain
    concepts: list[str]
    evidence: list[tuple[int, int, float, bool]]  # a word, a concept, its share of the most, implied


def host_diagram(jobs: Jobs) -> HostDiagram:
    from tucuxi_scrapy.graph import figures, loading, measures

    matrix, within = loading.LinkMatrix(jobs), loading.crawled_domains(jobs)
    summary = figures.Nodes(matrix.graph(within)).summary()
    graph = matrix.graph(within, hosts=True)
    best = np.argsort(-measures.pagerank(graph.links.astype(float)), kind="stable")[:HOSTS]
    angles: Floats = np.linspace(0, 2 * np.pi, len(best), endpoint=False) + np.pi / max(len(best), 1)
    hosts = [
        DiagramHost(
            graph.names[node].as_py(), int(graph.fetched[node]), float(np.sin(angle)), -float(np.cos(angle))
        )
        for node, angle in zip(best.tolist(), angles, strict=True)
    ]
    between = graph.links[best][:, best].tocoo()
    links = [
        (hosts[a], hosts[b], int(n)) for a, b, n in zip(between.row, between.col, between.data, strict=True)
    ]
    return HostDiagram(hosts, links, len(graph.names), summary)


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
