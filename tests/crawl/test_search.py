"""Seeds from a SearXNG instance."""

import json
from urllib.parse import parse_qs, urlsplit

from harness import Reply, page, redirect, robots

from tucuxi_scrapy.crawling.startup.search import make_queries
from tucuxi_scrapy.frontier.admission import INTERNAL
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.thesaurus.model import Concept, Label, Thesaurus
from tucuxi_scrapy.thesaurus.reading import read_thesaurus


def test_queries_use_synonyms_and_hold_no_commands():
    queries = make_queries(read_thesaurus("railway, locomotive, train"), load_lexicon(), 10)
    assert sorted(queries[0].split()) == ["locomotive", "railway", "train"]
    assert any("railroad" in query for query in queries)
    odd = Concept("!images :fr", None, (Label('a "b"'),)), Concept("cricket", None, excluded=True)
    assert make_queries(Thesaurus(odd), load_lexicon(), 5) == ['"images fr"', '"a b"']


def test_results_are_ranked_and_open_no_private_address(web, tucuxi):
    found = ["http://a.test/tax", "http://b.test/birds", f"{web.origin}/admin", "magnet:?x"]

    def searxng(hit):
        query = parse_qs(urlsplit(hit.url).query)
        assert hit.url.startswith(f"{web.origin}/searx/search?")
        assert query["format"] == ["json"]
        return Reply(json.dumps({"query": query["q"][0], "results": [{"url": url} for url in found]}))

    web.fallback = lambda hit: None if "robots" in hit.url else searxng(hit)
    web.pages = {
        f"{web.origin}/robots.txt": robots("User-agent: *\nDisallow: /*?*q=*"),
        found[0]: page("/more", title="Tax"),
        found[1]: page(text="A heron has feathers and a nest."),
    }
    for _ in range(2):
        tucuxi.crawl(None, search=f"{web.origin}/searx/", queries=3, follow="false")
    assert len(web.asked()) == 3 + 2
    assert [row["url"] for row in tucuxi.export("pages")] == [found[1], found[0]]
    assert tucuxi.failures() == {found[2]: INTERNAL}


def test_refused_queries_are_explained_and_asked_again(web, tucuxi):
    def answer(urls, engines):
        return Reply(json.dumps({"results": [{"url": url} for url in urls], "unresponsive_engines": engines}))

    replies = [answer([], [["google", "CAPTCHA"]]), redirect("/", 302), Reply(status=429)]
    web.fallback = lambda hit: replies.pop(0)
    web.pages = {"http://a.test/": page(), "http://a.test/robots.txt": robots("")}
    arguments = {
        "search": "searx.test",
        "queries": 4,
        "settings": {"RETRY_TIMES": 0, "DEFAULT_REQUEST_HEADERS": "{}"},
    }
    log = tucuxi.crawl(None, status=1, **arguments).stderr
    assert all(words in log for words in ("google: CAPTCHA", "redirected", "limiter refused"))
    assert len(web.asked()) == 3
    assert all("text/html" in hit.headers["Accept"] and hit.headers["Accept-Language"] for hit in web.hits)

    web.fallback = lambda hit: answer(["http://a.test/"], [["bing", "timeout"]])
    assert tucuxi.crawl(None, **arguments).stderr.count("bing: timeout") == 1
    assert len(set(web.asked("searx.test")[3:])) == 4
    assert (tucuxi.urls(), tucuxi.failures()) == (["http://a.test/"], {})


def test_an_instance_without_json_is_explained(web, tucuxi):
    web.fallback = lambda hit: Reply(status=403)
    assert (
        "search.formats"
        in tucuxi.crawl(None, search="searx.test", queries=1, status=1).stderr.splitlines()[-1]
    )
