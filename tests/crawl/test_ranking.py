"""What is made of a focused crawl's scores."""

import networkx as nx
import numpy as np
import pytest
from harness import page, redirect

from tucuxi_scrapy.graph.links import sorted_links
from tucuxi_scrapy.graph.ranking import weighted_hits

BIRDS = "The albatross and the heron have long feathers, and each builds a nest."
TRAINS = "The locomotive pulls the train along the railway to the station."


@pytest.mark.parametrize("seed", range(3))
def test_with_equal_pages_on_their_own_hosts_it_is_kleinbergs_hits(seed, tmp_path):
    graph = nx.gnp_random_graph(40, 0.15, seed=seed, directed=True)
    sources, targets = np.array(graph.edges).T
    ours = weighted_hits(sorted_links(tmp_path, [(sources, targets)]), np.arange(40), np.ones(40))
    for mine, theirs in zip(ours, reversed(nx.hits(graph)), strict=True):
        assert mine == pytest.approx(
            np.array([theirs[n] for n in range(40)]) / max(theirs.values()), abs=1e-3
        )


def test_irrelevant_pages_and_one_hosts_many_pages_confer_little(tmp_path):
    # Pages 0 to 2 are praised by two relevant hosts, by two irrelevant ones, and by four pages of one.
    sources, targets = np.arange(3, 11), np.array([0, 0, 1, 1, 2, 2, 2, 2])
    hosts, relevance = np.array([0, 1, 2, 3, 4, 5, 6, 7, 7, 7, 7]), np.ones(11)
    relevance[5:7] = 0.1
    authority, _ = weighted_hits(sorted_links(tmp_path, [(sources, targets)]), hosts, relevance)
    assert authority[0] == 1
    assert authority[1:3].max() < 0.01


def test_ranks_and_sites_favour_linked_and_shallow_pages(web, tucuxi):
    web.pages = {
        "http://top.test/": page("/a/b/c", "http://cited.test/old", text=BIRDS),
        "http://top.test/a/b/c": page(title="Tax"),
        "http://deep.test/": page("/a/b/c", title="Tax"),
        "http://deep.test/a/b/c": page("http://cited.test/old", text=BIRDS),
        "http://cited.test/old": redirect("/"),
        "http://cited.test/": page(text=BIRDS),
    }
    tucuxi.crawl("top.test deep.test")
    best = tucuxi.export("ranks")[0]
    assert (best["url"], best["authority"]) == ("http://cited.test/", 1)
    assert best["global_score"] == pytest.approx((best["score"] + 1) / 2, abs=1e-5)
    sites = [(row["site"], row["pages"], row["relevant"]) for row in tucuxi.export("sites")]
    assert sites == [("cited.test", 1, 1), ("top.test", 2, 1), ("deep.test", 2, 1)]


def test_a_crawl_out_of_patience_stops(web, tucuxi):
    web.pages = {
        f"http://a.test/{n}": page(f"/{n + 1}", title="Notes", text=BIRDS if n in (0, 4) else f"Tax {n}")
        for n in range(30)
    }
    assert "no relevant page" in tucuxi.crawl("a.test/0", patience=5).stderr
    assert len(tucuxi.urls()) == 10


def test_a_rescored_job_equals_a_fresh_one_and_goes_on_with_the_new_topic(web, tucuxi):
    links = '<p><a href="/heron">The heron</a></p><p><a href="/loco">The locomotive</a></p>'
    web.pages = {"http://a.test/": page(text=f"{TRAINS}{links}", title="Città")}
    web.fallback = lambda hit: page()
    trains = {"thesaurus": "train,railway,locomotive"}
    tucuxi.crawl("a.test", max_pages=1)
    tucuxi.crawl("a.test", max_pages=1, job="fresh", **trains)
    web.hits.clear()
    assert (
        "1 of 1 page relevant"
        in tucuxi.run("rescore", "job", trains["thesaurus"], "-a", "measure=cohesion").stdout
    )
    [rescored], [fresh] = tucuxi.export("pages"), tucuxi.export("pages", "fresh")
    assert rescored | {"fetched_at": None} == fresh | {"fetched_at": None}
    tucuxi.crawl("a.test", max_pages="", **trains)
    assert web.asked(robots=True) == ["http://a.test/loco", "http://a.test/heron"]
