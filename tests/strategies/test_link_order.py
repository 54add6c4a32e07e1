"""The strategies, on a real frontier and small webs whose scores are given."""

import json
import math
import random
import sqlite3

import pytest
from scrapy.settings import Settings

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import SEED_PRIORITY, Link, Outcome, State, queue_of
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.strategies.base import TOPIC_COUNTERS, Parent, stay_on
from tucuxi_scrapy.strategies.learned import inherit
from tucuxi_scrapy.strategies.options import STRATEGIES, LinkOptions
from tucuxi_scrapy.web.html.page import Anchor

DULL, BIRD, MENU = Anchor("more", "", False), Anchor("bird", "", False), Anchor("more", "", True)
SEED = "http://a/"


class Walk:
    """A serial crawl. `web` gives a URL's score and anchors."""

    def __init__(self, web, db=None, seeds=(SEED,), **options):
        self.web, self.db = web, db or sqlite3.connect(":memory:")
        self.frontier = SqliteFrontier(self.db)
        self.frontier.add([Link(url, SEED_PRIORITY) for url in seeds])
        self.options = LinkOptions(**options)
        make = self.options.strategy_class(Settings())
        self.strategy = make(self.frontier, self.options, lambda text, _: float("bird" in text), 0.5)

    def take(self, pages, wait=0):
        urls = []
        while len(urls) < pages and (lease := self.frontier.lease()):
            urls.append(lease.link.url)
            score, anchors = self.web(lease.link.url) or (0.0, {})
            parent = Parent(lease.link, score, anchors, "en", [round(score)], ["bird"] * round(score))
            links = self.strategy.rank(parent, list(anchors))
            self.frontier.finish(lease, Outcome(State.FETCHED, wait, links=links))
            self.strategy.learn(lease.link, score)
            if self.options.mode == "site":
                stay_on(lease.host, self.frontier)
        return urls


def clustered(url):
    """A tenth of the pages are relevant, and they link mostly to one another. No anchor tells."""
    number = int(url.removeprefix(SEED) or 0)
    draw = random.Random(number).randrange
    targets = [draw(100 if number < 100 and n < 4 else 1000) for n in range(6)]
    return (0.8 if number < 100 else 0.1), {f"{SEED}{target}": DULL for target in targets}


def folders(url):
    """Only the folder tells a relevant page."""
    draw = random.Random(url).randrange
    links = {f"{SEED}{folder}/{draw(10**6)}": DULL for folder in ("shop", "tags", "user", "notes")}
    return (0.8 if "notes" in url else 0.1), links


def harvest(web, pages, **options):
    return sum(web(url)[0] > 0.5 for url in Walk(web, **options).take(pages))


@pytest.mark.parametrize("strategy", ["concepts", "shark", "intelligent", "adaptive"])
def test_focused_strategies_beat_blind_ones(strategy):
    blind = max(harvest(clustered, 120, strategy=name) for name in ("breadth", "random"))
    assert harvest(clustered, 120, strategy=strategy) > 1.1 * blind


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_resumed_crawl_keeps_its_lessons_and_repeats_no_page(strategy):
    first = Walk(clustered, strategy=strategy)
    urls, lessons = first.take(30), first.frontier.counters(TOPIC_COUNTERS)
    second = Walk(clustered, first.db, strategy=strategy)
    assert second.frontier.counters(TOPIC_COUNTERS) == lessons
    assert len({*urls, *second.take(30)}) == 60


def test_the_random_order_is_its_seeds():
    one, again, other = (Walk(clustered, strategy="random", random_seed=n).take(20) for n in (1, 1, 2))
    assert one == again != other


def test_shark_follows_its_formula_and_gives_up_in_barren_water():
    anchors = {"http://a/1": BIRD, "http://a/2": Anchor("more", "a bird", False), "http://a/3": DULL}
    links = Walk(None, strategy="shark").strategy.rank(Parent(Link(SEED), 0.8, anchors), list(anchors))
    assert [link.priority for link in links] == pytest.approx([0.7, 0.3, 0.2])
    assert len(Walk(lambda url: (0.0, {url + "x": DULL}), strategy="shark").take(10)) == 4


def test_intelligent_weighs_the_logs_of_interest_ratios():
    walk = Walk(None, strategy="intelligent", weights="1, 2, 3, 4")
    counts = {"page": 98, "+page": 9, "word 7": 19, "+word 7": 9.9, "synset 1": 19, "+synset 1": 2.9}
    walk.frontier.increment_counters(TOPIC_COUNTERS, counts | {"relevant parent": 9, "+relevant parent": 3.9})
    # The synset's ratio of 1.5 is within chance.
    expected = math.log(5) + 3 * 2 * math.log(4) + 4 * math.log(5.25)
    assert walk.strategy.judge([[[7], [1], 2, 0, 3, 2]]) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("when", "adapts"),
    [
        ({"adapt_every": 40}, True),
        ({"adapt_every": 500}, False),
        ({"adapt_below": 1}, True),
        ({"adapt_below": 0}, False),
    ],
)
def test_adaptive_estimates_its_weights_when_told(when, adapts):
    walk = Walk(clustered, strategy="adaptive", **when)
    walk.take(80)
    assert (list(walk.strategy.weights()) != [1, 1, 1, 1]) == adapts
    assert sum(walk.strategy.weights()) == pytest.approx(4)


def test_anchors_context_and_urls_all_speak_and_menus_go_last():
    told = {"http://a/1": BIRD, "http://a/bird": DULL, "http://a/2": Anchor("more", "a bird", False)}
    web = {SEED: (0.8, {"http://a/menu": MENU, "http://a/dull": DULL} | told)}
    assert Walk(web.get).take(6)[-2:] == ["http://a/dull", "http://a/menu"]


def test_a_relevant_page_is_remembered_through_an_irrelevant_hub():
    rank = Walk(None).strategy.rank
    priorities = []
    for score in (0.9, 0.0):
        [hub] = rank(Parent(Link(SEED), score, {"http://a/hub": DULL}), ["http://a/hub"])
        priorities += [rank(Parent(hub, 0.0, {"http://a/1": DULL}), ["http://a/1"])[0].priority]
    assert priorities[0] > priorities[1]


def test_url_words_are_learned_and_start_the_next_crawl():
    first, second = Walk(folders), Walk(folders)
    assert all("notes" in url for url in first.take(40)[20:])
    for _ in range(2):
        inherit(first.frontier.counters(TOPIC_COUNTERS), second.frontier)
    assert second.frontier.counters(TOPIC_COUNTERS) == first.frontier.counters(TOPIC_COUNTERS)
    assert all("notes" in url for url in second.take(10)[1:])


@pytest.mark.parametrize(("score", "pages"), [(0.2, 30), (0.9, 2000)])
def test_an_endless_host_gives_way(score, pages):
    def web(url):
        onward = {f"{SEED}{random.Random(url).randrange(10**9)}": BIRD}
        return (0.6, {"http://b/": DULL} | onward) if url == SEED else (score, onward)

    assert "http://b/" in Walk(web).take(pages)


def test_evidence_stays_small_however_many_parents():
    for strategy in ("concepts", "intelligent"):
        walk = Walk(None, strategy=strategy)
        for n in range(200):
            parent = Parent(Link(f"{SEED}{n}"), 0.7, {"http://b/": BIRD}, "en", range(n, n + 25), [str(n)])
            walk.frontier.add(walk.strategy.rank(parent, ["http://b/"]))
        assert len(json.dumps(walk.frontier.evidence(["http://b/"]))) < 250


def test_site_mode_finishes_a_site_but_never_waits_for_it():
    web = {
        SEED: (0.1, {"http://a/1": DULL, "http://a/2": DULL, "http://b/": BIRD}),
        "http://b/": (0.9, {"http://c/": BIRD, "http://b/1": DULL}),
    }.get
    assert "".join(map(queue_of, Walk(web).take(3))) == "abc"
    assert "".join(map(queue_of, Walk(web, mode="site").take(9))) == "aaabbc"
    assert "".join(map(queue_of, Walk(web, mode="site").take(9, wait=60))) == "abc"


@pytest.mark.parametrize(
    ("options", "named", "message"),
    [
        ({"strategy": "best"}, {}, "no strategy 'best'; use one of concepts, breadth"),
        ({"strategy": "x"}, {"x": "no.such.Class"}, "Cannot load"),
        ({"strategy": "x"}, {"x": "json.JSONDecoder"}, "is not a strategy"),
        ({"strategy": "x"}, {"x": "tucuxi_scrapy.strategies.learning.Learner"}, "write rank"),
        ({}, "x=y", "not a dict"),
        ({"weights": "1,1,1,1"}, {}, "add -a strategy=intelligent"),
        ({"learned": "nowhere"}, {}, "is not a job"),
    ],
)
def test_mistakes_are_named(options, named, message):
    with pytest.raises(InputError, match=message):
        LinkOptions(**options).check_links(Settings({"TUCUXI_STRATEGIES": named}))
