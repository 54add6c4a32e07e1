"""Whatever the query and the data, the planned answer is that of fetching everything."""

import random
from collections import Counter
from contextlib import closing

import pytest
from world import Web, model_in, url_of

from tucuxi_scrapy.mediator.answering import answer
from tucuxi_scrapy.mediator.engine import Engine
from tucuxi_scrapy.mediator.store import EVERYTHING, RowStore

NAMES = ["Land 0", "Land 1", "Land 2", "Land 3", "land 3", "01", "1"]
# Each has a name, a URL and a number.
ITEMS = {
    "atlas": ("country", "url", "country"),
    "members": ("country", "_url", "joined"),
    "countries": ("name", "_url", "population"),
    "country": ("name", "capital", "population"),
    "nato_country": ("name", "form", "joined"),
    "linked": ("name", "_url", "population"),
    "linked_member": ("name", "_url", "population"),
    "page": ("name", "url", "name"),
    "(SELECT country, url FROM atlas WHERE country > 'Land 1')": ("country", "url", "url"),
    "(SELECT name, _url, population FROM countries LIMIT 3)": ("name", "_url", "population"),
    "few": ("name", "capital", "population"),
}
FEW = "WITH few AS (SELECT name, capital, population FROM country WHERE name IN ('Land 1', 'Land 2', '01'))"


def some_web(seed):
    choose, web = random.Random(seed).choice, Web()
    names, numbers, urls = [*NAMES, None], ["1", "2", "3", None], [*map(url_of, range(6)), None]
    web.records["http://atlas.test/"] = [{"country": choose(names), "url": choose(urls)} for _ in range(7)]
    web.records["http://members.test/"] = [
        {"country": choose(names), "joined": choose(numbers)} for _ in "abcd"
    ]
    for n in range(6):
        web.records[url_of(n)] = [
            {"name": choose(names), "capital": choose(names), "population": choose(numbers)}
            for _ in range(choose([0, 1, 1, 2]))
        ]
    return web


def some_select(rng, outer=(), depth=0):
    def condition(own, others):
        kind = rng.choice([0, 0, 1, 1, 2])
        left, right = own[kind], rng.choice(others)[rng.choice([kind, kind, kind, 2])]
        constant = rng.choice(
            [[f"'{name}'" for name in NAMES], [f"'{url_of(n)}'" for n in range(3)], "12"][kind]
        )
        forms = [f"{left} = {right}"] * 6 + [
            f"{left} = {constant}",
            f"{left} IN ({constant}, 'Land 2')",
            f"{left} > {constant}",
            f"{left} IS NULL",
            f"{left} IS {right}",
            f"{left} = {right} IS NULL",
            f"NOT {left} = {right}",
            f"{left} = {right} COLLATE NOCASE",
            f"coalesce({left}, 'Land 1') = {right}",
            f"({left} = {right} OR {left} = {constant})",
        ]
        if depth == 0:
            inner = some_select(rng, others, 1)
            forms += [f"{left} IN ({inner})", f"{left} NOT IN ({inner})", f"NOT EXISTS ({inner})"]
        return rng.choice(forms)

    sql, columns = "", []
    for n in range(rng.randint(1, 4 - 2 * depth)):
        item, alias = rng.choice(list(ITEMS)), f"t{depth}{n}"
        own = [f"{alias}.{column}" for column in ITEMS[item]]
        if columns:
            join = rng.choice(["JOIN"] * 5 + ["LEFT JOIN"] * 4 + ["RIGHT JOIN", "FULL JOIN"])
            on = " AND ".join(condition(own, columns) for _ in range(rng.choice([1, 1, 2])))
            sql += f" {join} {item} {alias} ON {on}"
        else:
            sql += f"FROM {item} {alias}"
        columns.append(own)
    tests = [condition(rng.choice(columns), [*columns, *outer]) for _ in range(rng.choice([0, 1, 1, 2]))]
    sql += f" WHERE {' AND '.join(tests)}" * bool(tests)
    shown = [rng.choice(own) for own in columns]
    if depth:
        return f"SELECT {shown[0]} {sql}"
    if rng.random() < 0.2:
        shown.append(f"({some_select(rng, columns, 1)})")
    ending = rng.choice(["", "", " LIMIT 2", " GROUP BY 1"])
    return f"{FEW} SELECT {', '.join(shown)}{', count(*)' * ('GROUP' in ending)} {sql}{ending}"


def unplanned(model, sql, web):
    store = RowStore(model, {name: set(table.columns) for name, table in model.tables.items()}, web)
    with closing(Engine(model)) as engine:
        for name, relation in model.relations.items():
            bindings = [{"country": own} for own in NAMES] if name == "governments" else EVERYTHING
            store.load(name, relation.columns, bindings)
            engine.fill(name, store.rows(name))
        return engine.run(sql)[1]


@pytest.mark.parametrize("first", [0, 1000])
def test_the_planned_answer_is_that_of_fetching_everything(tmp_path, first):
    model, narrowed = model_in(tmp_path), 0
    for seed in range(first, first + 75):
        sql, web, whole = some_select(random.Random(seed)), some_web(seed), some_web(seed)
        planned = [tuple(row.values()) for row in answer(model, sql, web).rows]
        if sql.endswith(" LIMIT 2"):
            full = unplanned(model, sql.removesuffix(" LIMIT 2"), whole)
            assert len(planned) == min(2, len(full)), (seed, sql)
            assert Counter(planned) <= Counter(full), (seed, sql)
        else:
            assert planned == unplanned(model, sql, whole), (seed, sql)
        narrowed += 0 < web.count("countries") < whole.count("countries")
    assert narrowed > 3
