"""The national profile."""

import sys
from itertools import pairwise

from harness import WITH_NAMES, Reply, finish, page, redirect, wait_until

NATIONAL = {"spider": "national"}


def test_it_needs_a_contact(tucuxi):
    assert "add -a contact=" in tucuxi.refusal(*tucuxi.crawl_words("a.test", contact=None, **NATIONAL))


def test_heritrixs_directives_decide_the_scope_breadth_first(web, tucuxi):
    lines = "dir.example/it/", "moved.example", "+http://(test , ", "-http://(test, spam ,", "# a comment"
    (tucuxi.folder / "seeds.txt").write_text("\n".join(lines))
    outside = "/fr/", "http://www.spam.test/", "http://a.tests/", "http://test.example/"
    web.pages = {
        "http://dir.example/it/": page("more", "http://città.test/", *outside),
        "http://xn--citt-3na.test/": page("/?a=1", "/?a=2"),
        "http://xn--citt-3na.test/?a=1": page("/deep"),
        "http://moved.example/": redirect("http://new.example/"),
        "http://new.example/": page("/a"),
    }
    web.fallback = lambda hit: page(text=hit.url)
    tucuxi.crawl("seeds.txt", **NATIONAL)
    assert [url[24:] for url in web.asked("xn--citt-3na.test")] == ["/", "/?a=1", "/?a=2", "/deep"]
    others = set(tucuxi.urls()) - set(web.asked("xn--citt-3na.test"))
    assert others == {
        f"http://{url}" for url in ("dir.example/it/", "dir.example/it/more", "new.example/", "new.example/a")
    }


def test_seeds_added_to_the_file_are_picked_up_and_a_bad_line_is_named(web, tucuxi):
    seeds = tucuxi.folder / "seeds.txt"
    seeds.write_text("slow.test\n")
    web.pages = {
        "http://slow.test/": page(wait=600),
        "http://new.test/": page("/a"),
        "http://new.test/a": page(),
    }
    crawl = tucuxi.start_crawl("seeds.txt", forked=True, **NATIONAL)
    wait_until(web.asked)
    seeds.write_text("slow.test\n+(((\n")
    assert any("line 2" in line for line in crawl.stderr)
    seeds.write_text("slow.test\nnew.test\n")
    wait_until(lambda: "http://new.test/a" in web.asked())
    assert crawl.poll() is None


def test_the_gap_grows_with_the_response_time_within_bounds(web, tucuxi):
    web.pages = {"http://a.test/": page("/b", wait=0.1), "http://a.test/b": page("/c", wait=1.2)}
    tucuxi.crawl("a.test", settings={"DOWNLOAD_DELAY": 0.1}, **NATIONAL)
    after_robots, after_slow, after_slower = web.gaps("a.test")[:3]
    assert after_robots >= 0.1
    assert after_slow >= 0.5
    assert 1 <= after_slower < 5 * 1.2


def test_an_outage_is_waited_out_but_a_bad_url_holds_up_no_other(web, tucuxi):
    outage = iter(range(8))
    web.pages = {
        "http://a.test/robots.txt": lambda hit: Reply(status=0 if web.asked() and next(outage, 0) else 404),
        "http://a.test/": [Reply(status=0), Reply(status=0), page("/crash", "/broken", "/fine")],
        "http://a.test/crash": Reply(status=0),
        "http://a.test/broken": Reply(status=500),
        "http://a.test/fine": page(),
    }
    next(outage)
    tucuxi.crawl("a.test", settings={"TUCUXI_NETWORK_RETRY_DELAY": 0.01}, **NATIONAL)
    paths = [url.removeprefix("http://a.test") for url in web.asked(robots=True)]
    assert paths[:12] == [
        "/robots.txt",
        "/",
        "/",
        *["/robots.txt"] * 8,
        "/",
    ]  # Twisted tries a used connection twice
    assert (paths[: paths.index("/fine")].count("/broken"), paths.count("/broken")) == (1, 3)
    assert tucuxi.failures().keys() == {"http://a.test/crash", "http://a.test/broken"}


def test_a_host_that_keeps_failing_is_given_up_but_good_links_behind_bad_ones_are_found(web, tucuxi):
    good = [f"http://mixed.test/good{n}" for n in range(12)]
    web.pages = {f"http://{host}.test/": page(*(f"/{n}" for n in range(500))) for host in ("busy", "dead")}
    web.pages |= dict.fromkeys(good, page()) | {
        "http://mixed.test/": page(*(f"/{n}" for n in range(40)), *good)
    }
    web.fallback = lambda hit: Reply(status=404 if "robots" in hit.url else 0 if "dead" in hit.url else 503)
    tucuxi.crawl("busy.test dead.test mixed.test", settings={"TUCUXI_RETRY_DELAY": 0.001}, **NATIONAL)
    assert max(len(web.asked(host, robots=True)) for host in ("busy.test", "dead.test")) < 100
    assert set(good) < set(tucuxi.urls())
    assert len(tucuxi.failures()) == 1040


def test_hanging_hosts_take_no_place_from_healthy_ones(web, tucuxi):
    web.fallback = lambda hit: page(wait=600 * ("hang" in hit.url))
    seeds = [f"hang{n}.test" for n in range(5)] + ["fine.test"]
    tucuxi.start_crawl(" ".join(seeds), forked=True, settings={"TUCUXI_ACTIVE_REQUESTS": 4}, **NATIONAL)
    wait_until(lambda: web.asked("fine.test"), 40)


def test_hosts_at_one_address_share_its_gap_and_only_a_failing_dns_is_waited_for(web, tucuxi):
    del tucuxi.env["http_proxy"]
    seeds = [f"http://{name}.test:{web.server_port}/" for name in ("a", "b", "flaky", "gone")]
    web.fallback = lambda hit: page()
    settings = {"DOWNLOAD_DELAY": 0.1, "TUCUXI_NETWORK_RETRY_DELAY": 0.01}
    words = tucuxi.crawl_words(" ".join(seeds), settings=settings, **NATIONAL)
    tucuxi.run_patched(WITH_NAMES, *words)
    assert tucuxi.urls() == seeds[:3]
    assert all(after.arrived - before.answered >= 0.1 for before, after in pairwise(web.hits))
    assert "name was not found" in tucuxi.failures()[seeds[3]]


def test_it_pauses_while_the_disk_is_low(web, tucuxi):
    script = """
import os, shutil
from tucuxi_scrapy.cli import main
usage = shutil.disk_usage
shutil.disk_usage = lambda path: usage(path)._replace(free=0) if os.path.exists("ballast") else usage(path)
main()
"""
    (tucuxi.folder / "ballast").touch()
    web.pages = {"http://a.test/": page()}
    crawl = tucuxi.start("-c", script, *tucuxi.crawl_words("a.test", **NATIONAL), program=sys.executable)
    assert any("Paused" in line for line in crawl.stderr)
    assert web.hits == []
    (tucuxi.folder / "ballast").unlink()
    finish(crawl)
    assert web.asked() == ["http://a.test/"]
