"""The worked example, through the real commands. The proxy stands in for the example web's ports."""

import json
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import countries
import pytest
from harness import Reply

from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.marks.files import read_marks

EXAMPLE = Path(countries.__file__).with_name("nato")
LARGE = "SELECT name, joined FROM nato_country WHERE population > 10000000 ORDER BY name"
CAPITALS = "SELECT name, capital, form FROM nato_country JOIN governments ON country = name ORDER BY name"


def html_at(url):
    parts = urlsplit(url)
    return countries.page_of(countries.HOSTS[parts.port - 8704], parts.path, parts.query)


def site(hit):
    if not (html := html_at(hit.url)):
        return None
    tag = f'"{hash(html)}"'
    return (
        Reply(status=304) if hit.headers.get("If-None-Match") == tag else Reply(html, headers={"ETag": tag})
    )


@pytest.fixture
def ask(web, tucuxi):
    web.fallback = site
    shutil.copy(EXAMPLE / "model.toml", tucuxi.folder)
    for marks in [*EXAMPLE.glob("*.csv"), EXAMPLE / "atlas.jsonl"]:
        examples = [Example(mark.source, html_at(mark.source), mark.records) for mark in read_marks(marks)]
        (tucuxi.folder / f"{marks.stem}.json").write_text(learn(examples).to_json())

    def ask(sql, *more, status=0):
        web.hits.clear()
        done = tucuxi.run(
            "query", "model.toml", sql, "-o", "-", "-s", "DOWNLOAD_DELAY=0", *more, status=status
        )
        return [tuple(json.loads(line).values()) for line in done.stdout.splitlines()], done.stderr

    return ask


def test_the_papers_two_questions_fetch_only_the_members_pages_and_only_once(web, tucuxi, ask):
    assert "countries" in tucuxi.run("query", "model.toml", LARGE, "--explain").stdout
    assert web.hits == []
    large = [
        ("Belgium", 1949),
        ("Canada", 1949),
        ("Germany", 1955),
        ("Spain", 1982),
        ("United Kingdom", 1949),
    ]
    assert ask(LARGE)[0] == large
    assert len(web.asked()) == 2 + 7
    rows, _ = ask(CAPITALS)
    assert (len(rows), rows[-1]) == (7, ("United Kingdom", "London", "constitutional monarchy"))
    assert web.asked() == web.asked("127.0.0.1:8706")
    assert ask(LARGE)[0] == large
    assert web.hits == []
    shown = tucuxi.run("cache", "model.toml", "--refresh", "-s", "DOWNLOAD_DELAY=0").stdout
    assert "population" in shown
    assert shown.count(f"Most asked: {LARGE}") == 1
    assert "0 pages fetched" in shown


def test_stale_pages_are_revalidated_and_a_failure_makes_the_answer_partial(web, tucuxi, ask):
    model = tucuxi.folder / "model.toml"
    model.write_text(model.read_text().replace('"30d"', '"0s"'))
    ask(LARGE)
    spain = "http://127.0.0.1:8704/countries/spain.html"
    web.pages = {
        spain: Reply(html_at(spain).replace("48,000,000", "9,000,000")),
        spain.replace("spain", "canada"): Reply(status=410),
    }
    rows, said = ask(LARGE, status=1)
    assert [name for name, _ in rows] == ["Belgium", "Germany", "United Kingdom"]
    assert "canada.html: HTTP 410" in said
    assert "1 page fetched, 6 found unchanged" in said
    assert "partial" in said


def test_over_its_budget_the_cache_keeps_only_what_was_asked_for(web, tucuxi, ask):
    model = tucuxi.folder / "model.toml"
    model.write_text(f"cache_mb = {2000 / 2**20}\n{model.read_text()}")
    for fetches in (13, 0):
        assert len(ask("SELECT DISTINCT region FROM countries")[0]) == 5
        assert len(web.asked()) == fetches
    assert ("Lima",) in ask("SELECT capital FROM countries")[0]
    assert len(web.asked()) == 12


def test_the_cache_keeps_signed_in_answers_apart(web, tucuxi, ask):
    def requests_as(name):
        (tucuxi.folder / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tSECRET-{name}\n")
        ask("SELECT name FROM nato_country", *["-s", "TUCUXI_COOKIES_FILE=cookies.txt"] * bool(name))
        assert not any("If-None-Match" in hit.headers for hit in web.hits)
        return bool(web.hits)

    assert [requests_as(name) for name in ("ann", "ann", "", "bob", "")] == [True, False, True, True, False]
    cache = tucuxi.folder / "model.toml.signed-in.cache"
    assert cache.stat().st_mode & 0o777 == 0o600
    assert b"SECRET" not in cache.read_bytes()
