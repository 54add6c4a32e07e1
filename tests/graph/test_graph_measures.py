"""The measures, against NetworkX."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

from tucuxi_scrapy.graph import components, measures
from tucuxi_scrapy.graph.links import Links, sorted_links
from tucuxi_scrapy.graph.products import Tiles
from tucuxi_scrapy.graph.scratch import DiskArray, scratch_folder

FOLDER = scratch_folder([])


def on_disk(rows):
    return Links(FOLDER, rows.shape[0], [rows], float)


def matrix(graph):
    return on_disk(nx.to_scipy_sparse_array(graph, range(len(graph)), dtype=float))


def parts(graph):
    return [measures.PARTS[part] for part in measures.bow_tie(matrix(graph))]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_pagerank_hits_and_degrees(seed, weighted):
    graph, random = nx.gnp_random_graph(80, 0.03, seed=seed, directed=True), np.random.default_rng(seed)
    if weighted:
        nx.set_edge_attributes(graph, {edge: random.integers(1, 9) for edge in graph.edges}, "weight")
    links = matrix(graph)
    ours = (measures.pagerank(Tiles(links)), *measures.hits(Tiles(links)), *measures.degrees(links))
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


@pytest.mark.parametrize("seed", range(40))
def test_components_of_sparse_and_dense_graphs(seed):
    size, links = np.random.default_rng(seed).integers(1, (60, 150)).tolist()
    graph = nx.gnm_random_graph(size, links, seed=seed, directed=True)

    def sets(numbers):
        return {frozenset(np.flatnonzero(numbers == number).tolist()) for number in numbers}

    for search in (components.strong_components, components._search_components):
        strong = search(matrix(graph))
        assert sets(strong) == set(map(frozenset, nx.strongly_connected_components(graph)))
        assert all(strong[source] <= strong[target] for source, target in graph.edges)
    weak = components.weak_components(matrix(graph), np.arange(size))
    assert sets(weak) == set(map(frozenset, nx.weakly_connected_components(graph)))


@pytest.mark.parametrize("seed", range(10))
def test_pairs_in_any_order_are_sorted_counted_reversed_and_selected(seed):
    random = np.random.default_rng(seed)
    pairs, keep = random.integers(12, size=(2, 30 * seed)), random.random(15) < 0.6
    expected = csr_array((np.ones(30 * seed), tuple(pairs)), shape=(15, 15)).toarray()
    links = sorted_links(
        FOLDER, np.array_split(np.vstack([pairs, pairs[0] >= 0]), 20, axis=1), 15, counted=True
    )
    assert links.matrix().has_canonical_format
    assert (links.matrix().toarray() == expected).all()
    assert (links.reversed().matrix().toarray() == expected.T).all()
    assert (links.among(keep).matrix().toarray() == (expected[keep][:, keep] > 0)).all()


def test_long_chains_are_not_read_once_for_each_step(monkeypatch):
    graph, chains = nx.DiGraph(), np.random.default_rng(0).permutation(5000).reshape(5, -1).tolist()
    core, inward, outward, tube, tendril = chains
    nx.add_cycle(graph, core)
    for path in ([*inward, core[0], *outward], [inward[0], *tube, outward[-1]], [inward[0], *tendril]):
        nx.add_path(graph, path)
    read, lengths = DiskArray.read_bytes, []
    monkeypatch.setattr(
        DiskArray, "read_bytes", lambda *args: lengths.append(args[2] - args[1]) or read(*args)
    )
    found = parts(graph)
    assert [{found[node] for node in chain} for chain in chains] == [{part} for part in measures.PARTS[:5]]
    assert sum(lengths) < 30 * len(graph.edges)


def test_each_part_of_the_bow_tie():
    graph = nx.DiGraph([(0, 1), (1, 0), (2, 0), (1, 3), (2, 4), (4, 3), (2, 5), (6, 3), (7, 8)])
    assert parts(graph) == ["core", "core", "in", "out", "tubes", *["tendrils"] * 2, *["disconnected"] * 2]


def test_scores_that_do_not_settle_say_so(caplog):
    authority, _ = measures.hits(Tiles(on_disk(csr_array(([1, 1.0001], ([0, 2], [1, 3])), shape=(4, 4)))))
    assert authority[3] > authority[1]
    assert "HITS is approximate" in caplog.text
