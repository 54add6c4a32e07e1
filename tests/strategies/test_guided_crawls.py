"""Strategies in real crawls."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from harness import Reply, page, wait_until

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.strategies.learned import read_learned

MANUAL = Path(__file__).parents[2] / "docs/methods/strategies.md"
KINDS = ("bird-nest-", "ipynb"), ("note-", "txt")


def test_the_manuals_strategy_runs_in_site_mode(web, tucuxi):
    [example] = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    (tucuxi.folder / "mine.py").write_text(example)
    tucuxi.env["PYTHONPATH"] = str(tucuxi.folder)
    urls = ["http://a.test/", "http://a.test/xx", "http://a.test/xxx", "http://b.test/"]
    web.pages |= {url: page(*reversed(urls)) for url in urls}
    settings = {"TUCUXI_STRATEGIES": json.dumps({"short": "mine.ShortFirst"}), "CONCURRENT_REQUESTS": 1}
    tucuxi.crawl(urls[0], strategy="short", mode="site", settings=settings)
    assert web.asked() == urls


def test_each_page_teaches_once_despite_a_kill_and_the_next_crawl_inherits(web, tucuxi):
    seed, *_ = web.tree(40, hosts=1)
    crawl = tucuxi.start_crawl(seed, strategy="intelligent", settings={"DOWNLOAD_DELAY": 0.03})
    wait_until(lambda: len(web.asked()) > 15)
    crawl.kill()
    crawl.wait()
    tucuxi.crawl(seed, strategy="intelligent")
    assert read_learned(tucuxi.folder / "job", "intelligent")["page"] == 40
    tucuxi.crawl(seed, strategy="intelligent", job="next", learned="job", max_pages=3)
    assert read_learned(tucuxi.folder / "next", "intelligent")["page"] == 43

    with pytest.raises(InputError, match="add -a strategy=intelligent"):
        read_learned(tucuxi.folder / "job", "concepts")
    with closing(sqlite3.connect(tucuxi.folder / "job" / "job.sqlite")) as db, db:
        db.execute("UPDATE facts SET value = json_set(value, '$.version', 2) WHERE name = 'lessons'")
    with pytest.raises(InputError, match="another version"):
        read_learned(tucuxi.folder / "job", "intelligent")


@pytest.mark.parametrize("strategy", ["concepts", "breadth"])
def test_files_of_an_unreadable_kind_go_last_and_claim_no_language(web, tucuxi, strategy):
    notebooks, notes = ([f"http://a.test/{name}{n}.{kind}" for n in range(8)] for name, kind in KINDS)
    web.pages = {"http://a.test/": page(*notebooks, *notes)}
    web.pages |= dict.fromkeys(notebooks, Reply("{}", headers={"Content-Type": "application/octet-stream"}))
    web.pages |= {url: Reply(f"Taxes at {url}", headers={"Content-Type": "text/plain"}) for url in notes}
    tucuxi.crawl("a.test", strategy=strategy, settings={"CONCURRENT_REQUESTS": 1})
    assert sorted(web.asked()) == sorted(web.pages)
    assert set(web.asked()[-5:]) < set(notebooks)

    def claims():
        return {
            (row["url"] in notebooks, row["language"], row["matched_by"]) for row in tucuxi.export("pages")
        }

    assert claims() == {(True, None, None), (False, "en", "meaning")}
    tucuxi.run("rescore", "job", "heron,egret")
    assert claims() == {(True, None, None), (False, "en", "meaning")}
