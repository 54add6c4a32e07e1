"""Whatever the web or the machine does, every URL ends as a page or a true failure."""

import csv
import json
import os
import random
import resource
import signal
import socket
import sys
import time
from contextlib import suppress

import psutil
import pytest
from harness import Reply, finish, page, wait_until

BROKEN = {"drop": Reply(status=0), "busy": Reply(status=503), "gone": Reply(status=404)}
CLOCK_SET_BACK = """
import os, time
real = time.time
time.time = lambda: real() - 3600 * os.path.exists("set-back")
from tucuxi_scrapy.cli import main
main()
"""


def sick_web(web, rng):
    """Returns the URLs that give a page sooner or later, and those that never do."""
    good, bad = set(), set()
    for url, children in web.tree(90, hosts=5).items():
        broken = {f"{url}/{kind}": reply for kind, reply in BROKEN.items() if rng.random() < 0.08}
        files = (
            {f"{url}.txt": Reply("A bird.", headers={"Content-Type": "text/plain"})}
            if rng.random() < 0.1
            else {}
        )
        filler = "<table>" + "<tr><td>heron<td>12" * 3000 if rng.random() < 0.1 else ""
        reply = page(*children, *broken, *files, text=f"The bird at {url} {filler}")
        web.pages |= (
            broken
            | files
            | {url: [rng.choice([*BROKEN.values()][:2]), reply] if rng.random() < 0.1 else reply}
        )
        good |= {url, *files}
        bad |= broken.keys()
    return good, bad


def kill_children(crawl):
    for child in psutil.Process(crawl.pid).children():
        with suppress(psutil.NoSuchProcess):
            if "utils.processes" in " ".join(child.cmdline()):
                child.kill()


def fill_disk(crawl):
    resource.prlimit(crawl.pid, resource.RLIMIT_FSIZE, (1, 1))


def interrupt(crawl):
    os.killpg(crawl.pid, signal.SIGINT)


def kill(crawl):
    os.killpg(crawl.pid, signal.SIGKILL)


@pytest.mark.parametrize(("spider", "seed"), [("national", 1), ("focused", 2)])
def test_a_sick_web_on_a_sick_machine(web, tucuxi, spider, seed):
    del tucuxi.quick_settings["TUCUXI_PROCESSES"]
    rng = random.Random(seed)
    good, bad = sick_web(web, rng)
    web.lag = 0.02
    settings = {"TUCUXI_NETWORK_RETRY_DELAY": 0.01, "TUCUXI_RETRY_DELAY": 0.01}
    words = tucuxi.crawl_words(
        "http://h0.test/0", "-o", "feed.jsonl", spider=spider, scope="test", settings=settings
    )
    for ending in [*rng.sample([fill_disk, interrupt, kill], 3), None]:
        crawl = tucuxi.start(*words, start_new_session=True)
        for fault in (kill_children, ending):
            moment = len(web.hits) + rng.randint(4, 12)
            wait_until(lambda: len(web.hits) >= moment or crawl.poll() is not None)  # noqa: B023
            time.sleep(rng.random() / 20)
            if fault and crawl.poll() is None:
                fault(crawl)
        log = crawl.communicate(timeout=90)[1]
        assert crawl.returncode in {fill_disk: (0, 1), kill: (0, -signal.SIGKILL)}.get(ending, (0,)), log
        assert "Traceback" not in log, log
    assert (tucuxi.urls(), tucuxi.failures().keys()) == (sorted(good), bad)
    assert {
        json.loads(line)["url"] for line in (tucuxi.folder / "feed.jsonl").read_text().splitlines()
    } == good


def test_a_feed_that_cannot_be_written_stops_the_crawl_and_is_carried_on_under_its_header(web, tucuxi):
    tree = web.tree(12, hosts=2)
    feed, words = tucuxi.folder / "feed.csv", {"spider": "plain", "scope": "test"}
    tucuxi.crawl("http://h0.test/0", "-o", feed, max_pages=4, **words)
    assert (
        "make room"
        in tucuxi.crawl("http://h0.test/0", "-o", "/dev/full:csv", max_pages="", status=1, **words).stderr
    )
    tucuxi.crawl("http://h0.test/0", "-o", feed, **words)
    with feed.open(encoding="utf-8-sig") as rows:
        assert sorted(row["url"] for row in csv.DictReader(rows)) == sorted(tree)


def test_a_clock_set_back_and_a_folder_moved_for_a_while_stop_nothing(web, tucuxi):
    web.fallback = lambda hit: page(*(f"/{n}" for n in range(500)), headers={"Connection": "close"})
    words = tucuxi.crawl_words("a.test", spider="plain", settings={"DOWNLOAD_DELAY": 0.05})
    crawl = tucuxi.start("-c", CLOCK_SET_BACK, *words, program=sys.executable)
    wait_until(lambda: len(web.hits) > 3)
    (tucuxi.folder / "set-back").touch()
    (tucuxi.folder / "job").rename(tucuxi.folder / "moved")
    seen = len(web.hits)
    wait_until(lambda: len(web.hits) > seen + 25)
    (tucuxi.folder / "moved").rename(tucuxi.folder / "job")
    (tucuxi.folder / "job/stop").touch()
    assert "A check failed" in finish(crawl).stderr
    assert len(web.hits) < 400


def test_pages_that_differ_only_in_a_number_are_no_trap_while_each_gives_a_new_item(web, tucuxi):
    web.fallback = lambda hit: (
        (n := int(hit.url.split("/")[-1].replace("robots.txt", "999"))) < 320 and page(n + 1, text=7 * n)
    )
    (tucuxi.folder / "mine.py").write_text(
        "from tucuxi_scrapy.spider import ProfileSpider\n"
        "class Mine(ProfileSpider):\n    name, seeds, job = 'mine', 'http://a.test/0', 'job'\n"
        "    def parse(self, response):\n        yield {'level': response.css('p::text').get()}\n"
    )
    tucuxi.run("runspider", "mine.py", "-s", "DOWNLOAD_DELAY=0")
    assert len(tucuxi.urls()) == 320


def test_a_page_that_wanted_a_password_is_fetched_once_it_is_given(web, tucuxi):
    web.pages["http://a.test/"] = lambda hit: page(status=200 if "Authorization" in hit.headers else 401)
    tucuxi.crawl("http://a.test/", spider="plain", status=1)
    tucuxi.crawl("http://me:secret@a.test/", spider="plain")
    assert (tucuxi.urls(), tucuxi.failures()) == (["http://a.test/"], {})


def test_a_proxy_that_never_takes_the_connection_is_named(tucuxi):
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        socket.create_connection(full.getsockname()),
    ):
        proxy = f"127.0.0.1:{full.getsockname()[1]}"
        tucuxi.env["http_proxy"] = f"http://{proxy}"
        settings = {"DOWNLOAD_TIMEOUT": 2, "RETRY_TIMES": 0}
        said = tucuxi.crawl("http://a.test/", spider="plain", settings=settings, status=1).stderr
    assert f"No page was fetched; proxy unreachable: {proxy}" in said
