"""An answer that LIMIT cut short is a valid answer of the full query."""

import random
from collections import Counter

from test_planner_property import FEW, some_select, some_web, unplanned
from world import MODEL, model_in

from tucuxi_scrapy.mediator.answering import answer

PAGED = MODEL.replace('.test/"\n', '.test/"\nnext = true\n')
QUERIES = [
    "SELECT country FROM atlas",
    "SELECT name FROM countries WHERE population > 1",
    "SELECT country, name FROM atlas JOIN countries c ON c._url = url",
    "SELECT country, name FROM atlas LEFT JOIN countries c ON c._url = url",
    "SELECT a.country, joined FROM atlas a LEFT JOIN members USING (country)",
    "SELECT country FROM atlas WHERE country NOT IN (SELECT name FROM countries WHERE name NOT NULL)",
    "SELECT country, (SELECT count(*) FROM atlas) FROM atlas",
    "SELECT total(joined) FROM members",
    "SELECT json_group_array(country) FROM atlas",
    "SELECT country, count(*) OVER () FROM atlas",
    "SELECT country FROM atlas EXCEPT SELECT country FROM members",
]


def paged_web(seed):
    web = some_web(seed)
    for first in ("http://atlas.test/", "http://members.test/"):
        records = web.records[first]
        urls = [first, *(f"{first}?page={n}" for n in range(1, len(records)))]
        web.records |= {url: [record] for url, record in zip(urls, records, strict=True)}
        web.next |= dict(zip(urls, [*urls[1:], first], strict=True))
    return web


def test_a_limited_answer_is_part_of_the_full_one(tmp_path):
    model, saved = model_in(tmp_path, PAGED), 0
    for seed in range(88):
        rng, web, whole = random.Random(seed), paged_web(seed), paged_web(seed)
        sql = some_select(rng).removesuffix(" LIMIT 2") if seed % 2 else QUERIES[seed // 2 % len(QUERIES)]
        limit, offset = rng.choice([1, 1, 2, 5]), rng.choice([0, 0, 1])
        found = answer(model, f"{sql} LIMIT {limit} OFFSET {offset}", web)
        rows, full = [tuple(row.values()) for row in found.rows], unplanned(model, sql, whole)
        assert len(rows) == len(full[offset : offset + limit]), (seed, sql.removeprefix(FEW))
        assert Counter(rows) <= Counter(full), (seed, sql.removeprefix(FEW))
        saved += 0 < web.count("atlas") < whole.count("atlas")
    assert saved > 8
