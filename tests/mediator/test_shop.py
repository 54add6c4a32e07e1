"""A shop whose list has several pages, and which is redesigned after its wrappers were learned."""

import json
import sqlite3
from contextlib import closing

import pytest
from harness import Reply

from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn

SHOP = "http://shop.test"
NAMES = "Anvil Bellows Chisel Drill Easel File Gouge Hammer Iron Jack Knife Lathe".split()  # noqa: SIM905
MODEL = f"""
[tables.list]
wrapper = "list.json"
url = "{SHOP}/tools"
next = true

[tables.tools]
wrapper = "tools.json"
url_from = "list.url"
types = {{ price = "number" }}
"""


def listed(page):
    return [{"name": NAMES[n], "url": f"{SHOP}/tool/{n}"} for n in range(3 * page - 3, 3 * page)]


def list_html(page):
    items = "".join(f'<li class="tool"><a href="{r["url"]}">{r["name"]}</a></li>' for r in listed(page))
    onward = f'<a href="http://other.test/">Next.js</a> <a href="/tools?page={page % 4 + 1}">Weiter »</a>'
    return f"<h1>All our tools</h1><ul>{items}</ul><p>{onward}</p>"


def tool_html(n, has_price=True):
    price = f'<p>Price: <b class="price">{n + 10}.50</b></p>' * has_price
    return f"<div>The tool shop</div><h1>{NAMES[n]}</h1>{price}<p>Free delivery</p><p>About us</p>"


@pytest.fixture
def ask(web, tucuxi):
    web.pages = {f"{SHOP}/tools?page={n}": Reply(list_html(n)) for n in range(1, 5)}
    web.pages |= {f"{SHOP}/tool/{n}": Reply(tool_html(n)) for n in range(12)}
    web.pages[f"{SHOP}/tools"] = Reply(list_html(1))
    tools = [
        Example(f"{SHOP}/tool/{n}", tool_html(n), [{"name": NAMES[n], "price": f"{n + 10}.50"}])
        for n in range(3)
    ]
    lists = [Example(f"{SHOP}/tools", list_html(1), listed(1))]
    for name, examples in {"tools": tools, "list": lists}.items():
        (tucuxi.folder / f"{name}.json").write_text(learn(examples).to_json())

    def ask(sql, status=0, model=MODEL):
        web.hits.clear()
        (tucuxi.folder / "model.toml").write_text(model)
        done = tucuxi.run("query", "model.toml", sql, "-o", "-", "-s", "DOWNLOAD_DELAY=0", status=status)
        return [json.loads(line)["name"] for line in done.stdout.splitlines()], done.stderr

    return ask


def test_a_list_is_read_to_its_end_once_and_a_failed_page_is_reported(web, ask):
    third, web.pages[f"{SHOP}/tools?page=3"] = web.pages[f"{SHOP}/tools?page=3"], Reply(status=410)
    names, said = ask("SELECT name FROM list", status=1)
    assert names == NAMES[:6]
    assert "page=3: HTTP 410" in said
    web.pages[f"{SHOP}/tools?page=3"] = third
    for fetches in (3, 0):  # the last page leads to the first, at another URL
        assert ask("SELECT name FROM list")[0] == NAMES
        assert len(web.asked()) == fetches


def test_limit_stops_early_and_max_pages_holds(web, ask):
    model = f"max_pages = 3\n{MODEL}"
    assert ask("SELECT name FROM tools LIMIT 2", model=model)[0] == NAMES[:2]
    assert len(web.asked()) == 1 + 2
    assert "raise max_pages" in ask("SELECT name FROM list ORDER BY 1 LIMIT 2", 2, model)[1]


def test_a_next_link_is_noted_and_a_cache_of_format_1_is_not_taken_to_lack_it(tucuxi, ask):
    names, said = ask("SELECT name FROM list", model=MODEL.replace("next = true", ""))
    assert names == NAMES[:3]
    assert "next = true" in said
    with closing(sqlite3.connect(tucuxi.folder / "model.toml.cache")) as db:
        db.executescript("ALTER TABLE pages DROP COLUMN paging; PRAGMA user_version = 1")
    assert ask("SELECT name FROM list")[0] == NAMES


def test_a_lost_column_fails_the_queries_that_use_it_even_from_the_cache(web, ask):
    web.pages |= {f"{SHOP}/tool/{n}": Reply(tool_html(n, has_price=False)) for n in range(12)}
    for _ in ("fetched", "cached"):
        names, said = ask("SELECT name FROM tools WHERE price < 100", status=1)
        assert names == []
        assert "tools.price: 12 values withheld, on 12 of 12 pages" in said
        assert f"mark price on {SHOP}/tool/0" in said
    assert web.hits == []
    assert sorted(ask("SELECT name FROM tools")[0]) == NAMES


def test_a_list_that_gives_no_records_is_not_an_empty_answer(web, ask):
    web.pages[f"{SHOP}/new/shop/front"] = Reply("<main>Welcome to a new look</main>")
    for _ in ("fetched", "cached"):
        said = ask("SELECT name FROM list", 1, MODEL.replace('/tools"', '/new/shop/front"'))[1]
        assert "front: the page no longer fits its wrapper" in said


def test_an_optional_column_that_is_gone_from_a_marked_page_is_lost(web, tucuxi, ask):
    marks = [{"name": NAMES[n], "price": f"{n + 10}.50" if n else None} for n in range(4)]
    examples = [Example(f"{SHOP}/tool/{n}", tool_html(n, n > 0), [marks[n]]) for n in range(4)]
    (tucuxi.folder / "tools.json").write_text(learn(examples).to_json())
    web.pages |= {f"{SHOP}/tool/{n}": Reply(tool_html(n, has_price=False)) for n in range(12)}
    said = ask("SELECT name FROM tools WHERE price < 100", status=1)[1]
    assert "tools.price: no value on any of 12 pages" in said


def test_a_page_without_the_only_field_is_null_unless_the_marked_pages_have_lost_it_too(web, tucuxi, ask):
    def html(n, has_price):
        return f'<div class="shop">{tool_html(n, has_price)}</div>'

    marks = [{"price": f"{n + 10}.50" if n else None} for n in range(3)]
    examples = [Example(f"{SHOP}/tool/{n}", html(n, n > 0), [marks[n]]) for n in range(3)]
    (tucuxi.folder / "tools.json").write_text(learn(examples).to_json())
    sql = "SELECT name FROM list JOIN tools ON tools._url = list.url WHERE price IS NULL AND name = '{}'"
    web.pages |= {f"{SHOP}/tool/{n}": Reply(html(n, n in (1, 2))) for n in range(12)}
    assert ask(sql.format("Easel"))[0] == ["Easel"]
    web.pages |= {f"{SHOP}/tool/{n}": Reply(html(n, False)) for n in range(12)}
    assert "no longer fits its wrapper" in ask(sql.format("File"), status=1)[1]
