"""A job carries on, whatever stopped it."""

import json
import resource
import signal
import sqlite3

import pytest
from harness import Reply, finish, page, wait_until


def assert_whole(tucuxi, tree):
    assert tucuxi.urls() == sorted(tree)
    edges = sorted((row["source"], row["target"]) for row in tucuxi.export("edges"))
    assert edges == sorted((url, child) for url, children in tree.items() for child in children)


def test_kills_lose_and_double_nothing_in_the_job_or_the_feed(web, tucuxi):
    del tucuxi.quick_settings["TUCUXI_PROCESSES"]
    tree = web.tree(300, hosts=5)
    words = tucuxi.crawl_words("http://h0.test/0", "-O", "feed.jsonl")
    for moment in (3, 80, 170):
        crawl = tucuxi.start(*words)
        wait_until(lambda moment=moment: len(web.asked()) >= moment)
        crawl.kill()
        crawl.wait()
    assert 100 < len(tucuxi.urls()) < 300
    tucuxi.run(*words)
    assert_whole(tucuxi, tree)
    feed = [json.loads(line) for line in (tucuxi.folder / "feed.jsonl").read_text().splitlines()]
    marked = [row | {"duplicate_of": None} for row in feed]
    assert sorted(marked, key=str) == sorted(tucuxi.export("pages"), key=str)
    assert len(web.asked()) <= 300 + 3 * 15


@pytest.mark.parametrize("spider", ["national", "focused"])  # which also unpacks a model to disk
def test_a_full_disk_stops_the_crawl_and_loses_nothing(web, tucuxi, spider):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    tree = web.tree(300, hosts=5)
    tucuxi.crawl("http://h0.test/0", max_pages=1, spider=spider, scope="test")
    words = tucuxi.crawl_words("http://h0.test/0", spider=spider, max_pages="")
    assert "make room" in tucuxi.run(*words, status=1, preexec_fn=limit_files).stderr.splitlines()[-1]
    assert 1 <= len(tucuxi.urls()) < 300
    tucuxi.run(*words)
    assert_whole(tucuxi, tree)


def test_ctrl_c_does_not_wait_for_a_slow_reply_and_one_process_holds_a_job(web, tucuxi):
    web.pages = {"http://a.test/": page("/slow"), "http://a.test/slow": [page(wait=600), page()]}
    words = tucuxi.crawl_words("a.test", settings={"DOWNLOAD_TIMEOUT": 600})
    crawl = tucuxi.start(*words)
    wait_until(lambda: "http://a.test/slow" in web.asked())
    assert "Another process" in tucuxi.refusal(*words)
    assert tucuxi.urls() == ["http://a.test/"]
    crawl.send_signal(signal.SIGINT)
    assert "1 URL is waiting" in finish(crawl).stderr
    tucuxi.run(*words)
    assert tucuxi.urls() == sorted(web.pages)
    assert tucuxi.failures() == {}


def test_max_pages_counts_over_the_whole_job(web, tucuxi):
    web.tree(100, hosts=10)
    for limit, total in ((17, 17), (17, 17), (30, 30)):
        tucuxi.crawl("http://h0.test/0", max_pages=limit)
        assert len(web.asked()) == total
    assert len(tucuxi.urls()) == 30


def test_the_next_run_tries_again_only_what_may_have_passed(web, tucuxi):
    web.pages = {
        "http://a.test/": page("/down", "/gone", "http://b.test/"),
        "http://a.test/down": Reply(status=503),
        "http://b.test/robots.txt": Reply(status=0),
    }
    tucuxi.crawl("a.test")
    assert web.asked().count("http://a.test/down") == 3
    assert len(tucuxi.failures()) == 3
    web.pages, web.fallback = {}, lambda hit: page()
    tucuxi.crawl("a.test")
    assert tucuxi.urls() == ["http://a.test/", "http://a.test/down", "http://b.test/"]
    assert tucuxi.failures() == {"http://a.test/gone": "HTTP 404 Not Found"}


@pytest.mark.parametrize("change", [{"thesaurus": "train,railway"}, {"follow": "false"}])
def test_a_job_refuses_what_would_mix_its_pages(web, tucuxi, change):
    web.pages = {"http://a.test/": page()}
    tucuxi.crawl("a.test", "-O", "feed.jsonl")
    assert f"different {next(iter(change))}" in tucuxi.refusal(
        *tucuxi.crawl_words("a.test", "-O", "feed.jsonl", **change)
    )
    assert "a.test" in (tucuxi.folder / "feed.jsonl").read_text()


def test_without_a_job_the_same_command_resumes_until_it_has_finished(web, tucuxi):
    web.tree(60, hosts=1)
    tucuxi.crawl("h0.test/0", job=None, settings={"CLOSESPIDER_PAGECOUNT": 20})
    tucuxi.crawl("h0.test/0", job=None)
    assert len(web.asked()) == 60
    tucuxi.crawl("h0.test/0", job=None)
    assert [len(tucuxi.urls(job)) for job in (tucuxi.folder / "jobs").iterdir()] == [60, 60]


def test_a_job_of_a_later_format_is_refused(web, tucuxi):
    web.pages = {"http://a.test/": page()}
    tucuxi.crawl("a.test")
    sqlite3.connect(tucuxi.folder / "job/job.sqlite").execute("PRAGMA user_version = 99").connection.close()
    assert "later Tucuxi" in tucuxi.refusal("export", "job", "pages")
