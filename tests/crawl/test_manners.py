"""Politeness, as the server sees it."""

import signal
import time

from harness import Reply, finish, page, redirect, robots, wait_until

CLOSED = "User-agent: *\nDisallow: /\n"


def test_robots_txt_is_read_as_rfc_9309_says(web, tucuxi):
    rules = {
        "slow": robots(CLOSED, wait=0.3),
        "missing": robots(CLOSED, status=404),
        "broken": robots("", status=503),
        "dropped": robots("", status=0),
        "flaky": [robots("", status=500), robots("")],
        "moved": redirect("http://rules.test/r"),
        "looping": redirect("/robots.txt"),
        "inward": redirect(f"{web.origin}/r"),
        "ping": redirect("http://pong.test/open"),
        "pong": redirect("http://ping.test/open"),
    }
    web.pages = {f"http://{name}.test/robots.txt": reply for name, reply in rules.items()}
    web.pages["http://rules.test/r"] = robots(CLOSED)
    web.fallback = lambda hit: page()
    tucuxi.crawl(" ".join(f"http://{name}.test/{n}" for name in rules for n in range(3)))

    allowed = {url.split("/")[2] for url in web.asked() if url[-1].isdigit()}
    assert allowed == {"missing.test", "flaky.test", "looping.test", "ping.test", "pong.test"}
    assert web.asked("slow.test", robots=True) == ["http://slow.test/robots.txt"]
    assert f"{web.origin}/r" not in web.asked()
    failures = tucuxi.failures()
    assert failures["http://moved.test/0"] == "forbidden by robots.txt"
    assert failures["http://broken.test/2"] == "robots.txt could not be read: HTTP 503 Service Unavailable"
    assert failures["http://dropped.test/0"].startswith("host unreachable: connection failed")


def test_each_host_gets_its_own_gap_from_reply_to_request(web, tucuxi):
    web.fallback = lambda hit: None if "robots" in hit.url else page("/a", "/b", wait=0.1)
    web.pages = {
        "http://delay.test/robots.txt": robots("User-agent: *\nCrawl-delay: 0.7"),
        "http://rate.test/robots.txt": robots("User-agent: *\nRequest-rate: 2/1s"),
        "http://full.test/": [Reply(status=429, headers={"Retry-After": "2"}), page()],
    }
    hosts = {"plain.test": 0.2, "delay.test": 0.7, "rate.test": 0.5}
    tucuxi.crawl(" ".join([*hosts, "full.test"]), settings={"DOWNLOAD_DELAY": 0.2})
    for host, gap in hosts.items():
        assert len(web.gaps(host)) == 3
        assert min(web.gaps(host)) >= gap
    assert web.gaps("full.test")[1] >= 2
    assert "http://full.test/" in tucuxi.urls()


def test_the_default_gap_is_a_second_and_the_agent_says_who_it_is(web, tucuxi):
    web.pages = {"http://a.test/": page()}
    tucuxi.crawl("a.test", contact="ops@example.org", settings={"DOWNLOAD_DELAY": None})
    assert web.gaps("a.test")[0] >= 1
    for hit in web.hits:
        assert hit.headers["User-Agent"].startswith("tucuxi/")
        assert "ops@example.org" in hit.headers["User-Agent"]
        assert hit.headers["From"] == "ops@example.org"


def test_a_crawl_waits_for_visit_time_says_so_and_goes_on_elsewhere(web, tucuxi):
    hour = (time.gmtime().tm_hour + 6) % 24
    web.pages = {
        "http://night.test/robots.txt": robots(f"User-agent: *\nVisit-time: {hour:02}00-{hour:02}30")
    }
    urls = web.tree(10, hosts=2)
    crawl = tucuxi.start_crawl("night.test http://h0.test/0")
    wait_until(lambda: len(web.asked()) == len(urls))
    assert crawl.poll() is None
    crawl.send_signal(signal.SIGINT)
    assert "for night.test (Visit-time)" in finish(crawl).stderr
    assert web.asked("night.test") == []


def test_noindex_and_nofollow_hold_in_tags_and_headers(web, tucuxi):
    web.pages = {
        "http://a.test/1": page("/1a", head='<meta name="ROBOTS" content="NoIndex">'),
        "http://a.test/2": page("/2a", head='<meta name="tucuxi" content="nofollow">'),
        "http://a.test/3": page("/3a", headers={"X-Robots-Tag": "none"}),
        "http://a.test/4": page("/4a", headers={"X-Robots-Tag": "otherbot: none"}),
    }
    web.fallback = lambda hit: page()
    summary = tucuxi.crawl(" ".join(web.pages), "-O", "feed.jsonl").stderr
    assert "2 pages that said noindex" in summary
    assert "2 pages that said nofollow" in summary
    assert [url[14:] for url in sorted(web.asked())] == ["1", "1a", "2", "3", "4", "4a"]
    assert [url[14:] for url in tucuxi.urls()] == ["1a", "2", "4", "4a"]
    assert len((tucuxi.folder / "feed.jsonl").read_text().splitlines()) == 4


def test_redirects_obey_the_rules_of_where_they_lead(web, tucuxi):
    web.pages = {
        "http://b.test/robots.txt": robots("User-agent: *\nDisallow: /private"),
        "http://a.test/": page("/in", "/p?b=2&a=1", "/loop", "/ftp", "/out"),
        "http://a.test/in": redirect("http://b.test/private"),
        "http://a.test/p?b=2&a=1": redirect("/p?a=1&b=2"),
        "http://a.test/p?a=1&b=2": page(),
        "http://a.test/loop": redirect("/pool"),
        "http://a.test/pool": redirect("/loop"),
        "http://a.test/ftp": redirect("ftp://a.test/"),
        "http://a.test/out": redirect("http://elsewhere.example/"),
    }
    tucuxi.crawl("a.test", scope="test")
    assert tucuxi.urls() == ["http://a.test/", "http://a.test/p?a=1&b=2"]
    assert web.asked("b.test") == web.asked("elsewhere.example", robots=True) == []
    assert tucuxi.failures() == {
        "http://b.test/private": "forbidden by robots.txt",
        "http://a.test/pool": "bad redirect: it goes round in a loop",
        "http://a.test/ftp": "bad redirect: it leads to no http or https URL",
        "http://elsewhere.example/": "out of scope",
    }
