import random

import pytest

from tucuxi_scrapy.mediator.clusters import Demand, choose

SIZES = {("countries", str(n)): {"region": 10, "history": 1000, "capital": 10} for n in range(100)}


def query(numbers, *fields):
    return " ".join(fields), [Demand("countries", frozenset(map(str, numbers)), frozenset(fields))]


def test_like_queries_merge_and_what_is_dear_and_small_outlasts_what_is_bulky():
    log = [query(range(100), "region"), query(range(90), "capital"), query(range(5), "history")]
    [merged] = choose(log, SIZES, 3000)
    assert sorted(merged.queries) == ["capital", "region"]
    assert merged.pages["countries", "0"] == {"region", "capital"}
    assert [source.queries for source in choose(log, SIZES, 10_000)][1:] == [["history"]]


@pytest.mark.parametrize("seed", range(10))
def test_the_local_sources_are_few_and_within_the_budget(seed):
    rng = random.Random(seed)
    log = [
        query(rng.sample(range(100), rng.randrange(8)), rng.choice(["region", "history"])) for _ in range(50)
    ]
    budget = rng.randrange(100, 30_000)
    sources = choose(log, SIZES, budget)
    kept = {(page, field) for source in sources for page, fields in source.pages.items() for field in fields}
    assert 0 < len(sources) <= 12
    assert sum(SIZES[page][field] for page, field in kept) <= budget
