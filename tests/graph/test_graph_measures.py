"""The measures, against NetworkX."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

from tucuxi_scrapy.graph import measures


def matrix(graph):
    return nx.to_scipy_sparse_array(graph, range(len(graph)), dtype=float)


def parts(graph):
    return [measures.PARTS[part] for part in measures.bow_tie(matrix(graph))]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_pagerank_hits_and_degrees(seed, weighted):
    graph, random = nx.gnp_random_graph(80, 0.03, seed=seed, directed=True), np.random.default_rng(seed)
    if weighted:
        nx.set_edge_attributes(graph, {edge: random.integers(1, 9) for edge in graph.edges}, "weight")
    links = matrix(graph)
    ours = (measures.pagerank(links), *measures.hits(links), *measures.degrees(links))
    theirs = (
        nx.pagerank(graph, tol=1e-11, max_iter=999),
        *nx.hits(graph)[::-1],
        graph.in_degree,
        graph.out_degree,
    )
    for mine, expected in zip(ours, theirs, strict=True):
        assert mine == pytest.approx([expected[node] for node in graph], abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_bow_tie(seed):
    graph = nx.gnm_random_graph(300, 450, seed=seed, directed=True)
    core = max(nx.strongly_connected_components(graph), key=len)
    inward, outward = nx.ancestors(graph, min(core)), nx.descendants(graph, min(core))
    tubes = {n for n in graph if nx.ancestors(graph, n) & inward and nx.descendants(graph, n) & outward}
    joined = nx.node_connected_component(graph.to_undirected(), min(core))
    members = dict(zip(measures.PARTS, (core, inward, outward, tubes, joined, graph), strict=True))
    assert parts(graph) == [next(part for part in members if node in members[part]) for node in graph]


def test_each_part_of_the_bow_tie():
    graph = nx.DiGraph([(0, 1), (1, 0), (2, 0), (1, 3), (2, 4), (4, 3), (2, 5), (6, 3), (7, 8)])
    assert parts(graph) == ["core", "core", "in", "out", "tubes", *["tendrils"] * 2, *["disconnected"] * 2]


def test_scores_that_do_not_settle_say_so(caplog):
    authority, _ = measures.hits(csr_array(([1, 1.0001], ([0, 2], [1, 3])), shape=(4, 4)))
    assert authority[3] > authority[1]
    assert "HITS is approximate" in caplog.text
