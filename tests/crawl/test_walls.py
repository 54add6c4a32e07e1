"""Walls and soft errors are no pages, and a refresh loses no page to them."""

import json
import random
import signal
import time
from urllib.parse import urlsplit

import pytest
from harness import Reply, page, redirect, robots, wait_until

from tucuxi_scrapy.crawling.verdicts import NOT_FOUND
from tucuxi_scrapy.crawling.walls import PARKED, SAME_BODY
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.web.html.wall_signs import Wall

A = "http://a.test/"
NAMES = ["heron", "egret", "stork", "ibis", "crane"]
URLS = sorted([A, *(A + name for name in NAMES)])
PLAIN = {"spider": "plain", "render": "never", "settings": {"RETRY_TIMES": 0}}
SIGN_IN = Reply("<title>Zugang</title><form><input name=u><input type=password></form>")
REPAIRS = "Wir sind in wenigen Minuten wieder für Sie da."


def story(name, *links, edition=0, **reply):
    words = random.Random(name).choices("abcdefghijklmnop", k=300)
    text = " ".join("".join(words[n : n + 5]) for n in range(0, 300, 5))
    return page(*links, title=f"The {name}", text=f"{text}, in edition {edition}.", **reply)


def site():
    return {A: story("marsh", *NAMES)} | {A + name: story(name) for name in NAMES}


def everywhere(web, reply):
    web.pages, web.fallback = {f"{A}robots.txt": Reply(status=404)}, lambda hit: reply


def restore(web, pages=None):
    web.pages, web.fallback = pages or site(), lambda hit: None


def refresh(tucuxi, which="all", **more):
    return tucuxi.crawl(None, refresh=which, **PLAIN, **more).stderr


def titles(tucuxi):
    return {row["url"]: row["title"] for row in tucuxi.export("pages")}


def test_walls_that_one_response_shows_are_failures_and_the_next_run_asks_again(web, tucuxi):
    gate = Reply("<title>Hetki</title><p>Oletko täysi-ikäinen?<form><button>Kyllä</button></form>")
    restore(web)
    web.pages |= {
        f"{A}heron": story("challenge", status=403, headers={"cf-mitigated": "challenge"}),
        f"{A}egret": Reply("<title>…</title><div class=h-captcha></div>"),
        f"{A}stork": SIGN_IN,
        f"{A}ibis": Reply(""),
        f"{A}crane": Reply(status=403),
        f"{A}owl": redirect("/gate?to=/owl", 302),
        f"{A}gate?to=/owl": gate,
    }
    assert "Not fetched: 4 wall" in tucuxi.crawl(f"{A} {A}owl", **PLAIN).stderr
    assert tucuxi.failures() == {
        f"{A}heron": Wall.CHALLENGE,
        f"{A}egret": Wall.CHALLENGE,
        f"{A}stork": Wall.SIGN_IN,
        f"{A}ibis": Wall.EMPTY,
        f"{A}crane": "HTTP 403 Forbidden",
        f"{A}gate?to=/owl": Wall.CONSENT,
    }
    restore(web, site() | {f"{A}owl": story("owl")})
    tucuxi.crawl(None, **PLAIN)
    assert (tucuxi.urls(), tucuxi.failures()) == (sorted([*URLS, f"{A}owl"]), {})


def test_the_first_of_a_kind_are_taken_back_from_the_job_its_feed_and_its_budget(web, tucuxi):
    ids = iter(range(10**9, 10**10))
    restore(web, {A: story("marsh", *NAMES, "owl"), f"{A}owl": story("owl")})
    for name in NAMES:
        web.pages[A + name] = lambda hit: page(title="確認", text=f"接続を確認しています。ID: f{next(ids)}")
    tucuxi.crawl(A, "-O", "feed.jsonl", max_pages=4, **PLAIN)
    feed = [json.loads(line)["url"] for line in (tucuxi.folder / "feed.jsonl").read_text().splitlines()]
    assert tucuxi.urls() == sorted(feed) == [A, f"{A}owl"]
    assert tucuxi.failures() == {A + name: SAME_BODY for name in NAMES}


@pytest.mark.parametrize(("title", "missing"), [("Suo", NAMES), ("404", NAMES[:1])])
def test_a_host_is_asked_once_and_politely_for_a_url_that_cannot_exist(web, tucuxi, title, missing):
    web.pages = {url: reply for url, reply in site().items() if url.removeprefix(A) not in missing}
    web.pages[f"{A}robots.txt"] = robots("User-agent: *\nCrawl-delay: 0.1")
    web.fallback = lambda hit: page(title=title, text=f"Osoitetta {urlsplit(hit.url).path} ei löydy täältä.")
    tucuxi.crawl(A, **PLAIN)
    assert tucuxi.failures() == {A + name: NOT_FOUND for name in missing}
    assert len(set(web.asked()) - set(URLS)) == 1
    assert min(web.gaps("a.test")) > 0.09


def test_pages_that_only_look_like_walls_stay_pages_and_cause_no_probe(web, tucuxi):
    note = page(title="Hours", text="The hide is closed on Mondays.")
    login_box = "<aside><form><input type=password></form></aside>"
    web.pages = {f"{A}{folder}/hours.html?v={folder}": note for folder in ("v1", "v2", "de", "latest")}
    web.pages |= {
        f"{A}photo{n}": Reply(f"{login_box}<p>From the reserve's album.<img src={n}.jpg>") for n in "123"
    }
    web.pages |= {
        f"{A}forum": Reply("<title>Forum</title><form hidden><input type=password></form>"),
        f"{A}errors": story("404 Not Found"),
        f"{A}contact": Reply(
            "<title>Write</title><form><textarea></textarea><div class=g-recaptcha></div></form>"
        ),
    }
    web.pages |= {
        A + name: page(
            text="This page has moved to the front.", head="<meta http-equiv=refresh content='0;/'>"
        )
        for name in NAMES
    }
    web.pages |= {A: page(*web.pages), f"{A}login": SIGN_IN}
    tucuxi.crawl(f"{A} {A}login", **PLAIN)
    assert tucuxi.urls() == sorted(web.asked()) == sorted(web.pages)


def test_a_front_page_that_answers_for_unknown_urls_stays_and_parked_ones_do_not(web, tucuxi):
    front = page(*NAMES, text="Welcome to the reserve and its birds.")
    hosts = [f"http://{name}.test/" for name in NAMES]
    web.pages = {url: page("/offer", text=f"{url[7:-1]} può essere tuo: fai un'offerta.") for url in hosts}
    web.fallback = lambda hit: front if hit.url.startswith(A) and "robots" not in hit.url else None
    tucuxi.crawl(" ".join([f"{A}docs/", *hosts]), **PLAIN)
    assert tucuxi.urls() == [f"{A}docs/"]
    assert {tucuxi.failures()[url] for url in hosts} == {PARKED}


@pytest.mark.parametrize(
    "outage",
    [
        Reply(status=404),
        redirect("/offline"),
        page(title="Pause", text=REPAIRS, head="<meta name=robots content=noindex>"),
    ],
    ids=["404", "moved", "repairs"],
)
def test_a_host_that_vanishes_at_once_is_believed_the_second_time_and_can_come_back(web, tucuxi, outage):
    restore(web)
    tucuxi.crawl(A, **PLAIN)
    before = titles(tucuxi)
    for _ in range(2):  # a sound refresh between two outages starts the count again
        everywhere(web, outage)
        assert "The site may be out of order, as 6 pages" in refresh(tucuxi, status=1)
        refresh(tucuxi, "failed", status=1)
        assert titles(tucuxi) == before
        restore(web)
        refresh(tucuxi)
    assert tucuxi.export("changes") == []
    everywhere(web, outage)
    refresh(tucuxi, status=1)
    assert "6 gone" in refresh(tucuxi)
    restore(web)
    assert "6 new" in refresh(tucuxi, "all" if outage.status == 301 else "failed")
    assert titles(tucuxi) == before


@pytest.mark.parametrize(
    "outage",
    [
        lambda hit: page(title="Jono", text=f"Olet jonossa sijalla {len(hit.url)}{ord(hit.url[-2])}, odota."),
        lambda hit: redirect(f"/down?from={hit.url}") if "down" not in hit.url else Reply(status=503),
        lambda hit: page(title="Pause", text=REPAIRS),
        lambda hit: None,
    ],
    ids=["queue", "moved", "repairs", "404"],
)
def test_an_outage_that_begins_during_a_refresh_takes_no_page(web, tucuxi, outage):
    restore(web)
    tucuxi.crawl(A, **PLAIN)
    before, pages = titles(tucuxi), site()
    web.hits.clear()
    web.pages = {f"{A}robots.txt": Reply(status=404)}
    web.fallback = lambda hit: pages[hit.url] if len(web.asked()) <= 3 else outage(hit)
    assert "3 unchanged, 0 failed, 3 kept" in refresh(tucuxi)
    assert titles(tucuxi) == before


def test_a_refresh_ends_if_a_pipeline_drops_a_rewritten_page(web, tucuxi):
    (tucuxi.folder / "picky.py").write_text(
        "from scrapy.exceptions import DropItem\n"
        "class Picky:\n"
        "    def process_item(self, item):\n"
        "        if item['title'] == 'Left':\n"
        "            raise DropItem('left')\n"
        "        return item\n"
    )
    restore(web)
    tucuxi.crawl(A, **PLAIN)
    web.pages[f"{A}heron"] = page(title="Left", text="The herons have left the marsh.")
    tucuxi.env["PYTHONPATH"] = "."
    settings = {"ITEM_PIPELINES": '{"picky.Picky": 300}'}
    assert "1 failed" in tucuxi.crawl(None, spider="plain", refresh="all", settings=settings).stderr


def test_a_later_archive_of_an_outage_takes_no_page(web, tucuxi):
    restore(web)
    tucuxi.crawl(A, job="first", archive="true", **PLAIN)
    tucuxi.crawl(None, warc="first/warc", spider="plain")
    before, second = titles(tucuxi), int(time.time())
    wait_until(lambda: int(time.time()) > second)
    everywhere(web, page(title="Pause", text=REPAIRS))
    tucuxi.crawl(" ".join(URLS), job="second", archive="true", status=1, **PLAIN)
    tucuxi.crawl(None, warc="second/warc", spider="plain")
    assert titles(tucuxi) == before


def test_a_page_that_reaches_no_pipeline_leads_to_no_link_that_acts(web, tucuxi):
    links = "<a href=/7 aria-label=Delete></a><a href=/heron>Heron</a>"
    restore(web, site() | {A: Reply(f"<div id=app></div>{links}<script>build()</script>")})
    (tucuxi.folder / "headers.txt").write_text("[a.test]\nAuthorization: Bearer 1\n")
    tucuxi.crawl(A, spider="plain", headers_file="headers.txt", settings={"TUCUXI_BROWSER": "none"})
    assert web.asked()[-1:] == [f"{A}heron"]
    assert f"{A}7" not in web.asked()


def test_one_page_may_be_rewritten_or_removed_but_an_error_does_not_replace_it(web, tucuxi):
    restore(web)
    tucuxi.crawl(A, **PLAIN)
    web.fallback = lambda hit: page(title="Suo", text="Tätä sivua ei löydy täältä.")
    web.pages |= {
        f"{A}heron": page(title="Left", text="The herons have left the marsh.", headers={"ETag": '"2"'}),
        f"{A}egret": page(title="Error", text="Something went wrong."),
        f"{A}stork": SIGN_IN,
    }
    del web.pages[f"{A}ibis"]
    assert "0 new, 1 changed, 1 gone, 2 unchanged, 1 failed, 1 kept" in refresh(tucuxi)
    assert "1 failed, 1 kept" in refresh(tucuxi)
    kept = {A: "The marsh", f"{A}heron": "Left"} | {
        A + name: f"The {name}" for name in ("egret", "stork", "crane")
    }
    assert titles(tucuxi) == kept
    restore(web)
    web.hits.clear()
    refresh(tucuxi, "failed")
    assert sorted(web.asked()) == [f"{A}egret", f"{A}ibis", f"{A}stork"]


def test_a_body_that_differs_is_stored_though_it_is_no_change(web, tucuxi):
    for count in (1, 2):
        web.pages = {A: Reply(f"<title>Marsh</title><p>Herons nest here.<footer>Visitor {count}</footer>")}
        tucuxi.crawl(A, refresh="all", **PLAIN)
    with Job(tucuxi.folder / "job") as job:
        assert "Visitor 2" in job.html(job.page(A).id)
    assert tucuxi.export("changes") == []


def test_a_refresh_reads_robots_again_and_lists_as_new_only_what_the_site_added(web, tucuxi):
    web.pages = site() | {f"{A}robots.txt": robots("User-agent: *\nDisallow: /heron")}
    web.pages |= {f"{A}crane": story("crane", "chick"), f"{A}chick": story("chick")}
    tucuxi.crawl(A, max_pages=2, **PLAIN)
    web.pages |= {A: story("marsh", *NAMES, "owl"), f"{A}owl": story("owl"), f"{A}robots.txt": robots("")}
    refresh(tucuxi, max_pages=100)
    new = [row["url"] for row in tucuxi.export("changes") if row["change"] == "new"]
    assert sorted(new) == [f"{A}heron", f"{A}owl"]
    since = tucuxi.run("export", "job", "texts", "--since", "2001-01-01").stdout
    assert f"{A}chick" in since


def test_a_run_after_an_outage_tries_at_once(web, tucuxi):
    everywhere(web, Reply(status=503))
    slow = {"spider": "plain", "settings": {"TUCUXI_RETRY_DELAY": 600}}
    crawl = tucuxi.start_crawl(A, **slow)
    while "Waiting 10 min" not in (line := crawl.stderr.readline()):
        assert line
    crawl.send_signal(signal.SIGINT)
    crawl.communicate(timeout=30)
    restore(web)
    tucuxi.crawl(A, **slow)
    assert tucuxi.urls() == URLS


@pytest.mark.parametrize("count", [40, 41])
def test_an_earlier_runs_outage_fails_no_page(web, tucuxi, count):
    pages = {f"{A}p{number}": story(f"p{number}") for number in range(count)}
    restore(web, {A: story("marsh", *pages)} | dict.fromkeys(pages, Reply(status=503)))
    once = {"spider": "plain", "settings": {"RETRY_TIMES": 0, "TUCUXI_RETRY_DELAY": 0}}
    tucuxi.crawl(A, **once)
    assert any("stopped answering" in reason for reason in tucuxi.failures().values())
    web.pages |= pages
    tucuxi.crawl(A, **once)
    assert tucuxi.failures() == {}


@pytest.mark.parametrize("content", ["true", "false"])
def test_a_lone_notices_date_does_not_keep_the_page_away(web, tucuxi, content):
    notice = page(title="Pause", text=REPAIRS, headers={"Last-Modified": "Fri, 01 Jan 2021 00:00:00 GMT"})
    restore(web, site() | {URLS[1]: notice})
    tucuxi.crawl(A, content=content, **PLAIN)
    assert titles(tucuxi)[URLS[1]] == "Pause"
    web.pages[URLS[1]] = lambda hit: Reply(status=304) if "If-Modified-Since" in hit.headers else story("owl")
    refresh(tucuxi)
    assert titles(tucuxi)[URLS[1]] == "The owl"


TROUBLES = [
    Reply(status=404),
    Reply(status=503),
    Reply(status=0),
    Reply(""),
    SIGN_IN,
    page(title="Pause", text=REPAIRS, headers={"Last-Modified": "Fri, 01 Jan 2038 00:00:00 GMT"}),
    page(title="Un instant", text="Vérification de votre navigateur.", status=403),
    page(title="…", headers={"x-amzn-waf-action": "challenge"}, status=202),
]


class ChangingSite:
    def __init__(self, chance):
        self.chance, self.editions, self.trouble = chance, dict.fromkeys(range(12), 0), None
        self.has_soft_errors, self.good_replies = chance.random() < 0.5, 0

    def edit(self):
        for number in self.chance.sample(sorted(self.editions), 3):
            self.editions[number] += 1
        del self.editions[self.chance.choice(sorted(self.editions)[:-1])]
        self.editions[max(self.editions) + 1] = 0

    def texts(self):
        return {f"{A}p{number}": f"in edition {edition}." for number, edition in self.editions.items()}

    def __call__(self, hit):
        if hit.url.endswith("robots.txt"):
            return None
        self.good_replies -= 1
        if self.trouble and self.good_replies < 0:
            return self.trouble
        if "2038" in hit.headers.get("If-Modified-Since", ""):
            return Reply(status=304)
        if hit.url == A:
            return story("marsh", *self.texts())
        if hit.url in self.texts():
            return story(hit.url, edition=self.editions[int(hit.url.removeprefix(f"{A}p"))])
        return page(title="Suo", text="Tätä sivua ei löydy täältä.") if self.has_soft_errors else None


@pytest.mark.parametrize("seed", range(4))
def test_outages_walls_edits_and_kills_end_with_exactly_the_sites_pages(web, tucuxi, seed):
    chance = random.Random(seed)
    web.fallback = changing = ChangingSite(chance)
    for _ in range(7):
        changing.edit()
        changing.trouble, changing.good_replies = (
            chance.choice([None, *TROUBLES]),
            chance.choice([0, 0, 3, 9]),
        )
        is_killed, last_hit = chance.random() < 0.4, len(web.hits) + chance.randint(2, 12)
        web.lag = 0.06 * is_killed  # so that some of its visits are committed
        crawl = tucuxi.start_crawl(
            A, refresh=chance.choice(["all", "all", "failed", 5]), forked=True, **PLAIN
        )
        if is_killed:
            wait_until(lambda: len(web.hits) >= last_hit or crawl.poll() is not None)  # noqa: B023
            crawl.kill()
        assert "Traceback" not in crawl.communicate(timeout=60)[1]
    changing.trouble, web.lag = None, 0
    for _ in range(3):  # one to end a killed refresh, and one to agree that pages are gone
        tucuxi.crawl(A, refresh="all", **PLAIN)
    texts = {row["url"]: row["text"] for row in tucuxi.export("texts")}
    assert texts.keys() == {A, *changing.texts()}
    assert all(ending in texts[url] for url, ending in changing.texts().items())
    assert {A, *changing.texts()}.isdisjoint(tucuxi.failures())
