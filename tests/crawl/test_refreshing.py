"""Jobs that are brought up to date."""

import gzip
import json
import random
import socket

from harness import Reply, page, redirect, wait_until

from tucuxi_scrapy.crawling.refresh.planning import worth_a_visit
from tucuxi_scrapy.graph.stored import StoredGraph
from tucuxi_scrapy.job.history import KnownUrl
from tucuxi_scrapy.job.reader import Jobs

A = "http://a.test/"
NATIONAL = {"spider": "national", "content": "true"}


def story(words, clock="10:00:01"):
    noise = f"<p>Served {clock}<div class=ad>{clock[1]}"
    return Reply(f"<title>Marsh</title><p>The wardens counted {words} in the marsh.{noise}")


def tagged(hit):
    return Reply(status=304) if hit.headers.get("If-None-Match") == '"1"' else page(headers={"ETag": '"1"'})


def test_a_page_that_answered_304_is_asked_for_in_the_same_way_again(web, tucuxi):
    asked = []
    web.pages = {A: lambda hit: asked.append(hit.headers.get("If-None-Match")) or tagged(hit)}
    for arguments in ({}, {"refresh": "all"}, {"refresh": "all"}):
        tucuxi.crawl("a.test", **arguments, **NATIONAL)
    assert asked == [None, '"1"', '"1"']


def test_a_page_that_was_gone_comes_back(web, tucuxi):
    web.pages = {A: page("heron"), f"{A}heron": tagged}
    tucuxi.crawl("a.test", **NATIONAL)
    before = {row["url"]: row["depth"] for row in tucuxi.export("pages")}
    for reply in (tagged, Reply(status=404), Reply(status=404), tagged, tagged):
        web.pages[f"{A}heron"] = reply
        tucuxi.crawl("a.test", refresh="all", **NATIONAL)
    assert [row["change"] for row in tucuxi.export("changes")] == ["gone", "new"]
    assert {row["url"]: row["depth"] for row in tucuxi.export("pages")} == before
    assert tucuxi.failures() == {}


def test_every_table_shows_the_latest_version_and_changes_says_what_differs(web, tucuxi):
    names = ["tagged", "noisy", "edited", "removed", "sick", "moved"]
    web.pages = {A + name: story(f"{name} herons") for name in names} | {
        A: page(*names),
        f"{A}tagged": tagged,
    }
    tucuxi.crawl("a.test", **NATIONAL)
    assert "edited herons" in tucuxi.run("passages", "job", "edited herons", "--words-only").stdout
    tucuxi.export("documents")
    web.pages |= {
        A: page(*names, "added"),
        f"{A}noisy": story("noisy herons", "11:22:33"),
        f"{A}edited": story("nine egrets"),
        f"{A}removed": Reply(status=410),
        f"{A}sick": Reply(status=403),
        f"{A}moved": redirect("/tagged"),
        f"{A}added": story("added cranes"),
    }
    said = tucuxi.crawl("a.test", refresh="all", **NATIONAL).stderr
    assert "Refreshed job: 1 new, 2 changed, 2 gone, 2 unchanged, 1 failed." in said
    changes = {row["url"].removeprefix(A): row for row in tucuxi.export("changes")}
    kinds = {"": "changed", "edited": "changed", "added": "new", "removed": "gone", "moved": "gone"}
    assert {name: row["change"] for name, row in changes.items()} == kinds
    assert changes["edited"]["difference"].splitlines() == [
        "- The wardens counted edited herons in the marsh.",
        "+ The wardens counted nine egrets in the marsh.",
    ]
    kept = sorted(A + name for name in ("", "tagged", "noisy", "edited", "sick", "added"))
    assert tucuxi.urls() == sorted(url for row in tucuxi.export("documents") for url in row["pages"]) == kept
    assert {"source": A, "target": f"{A}added"} in tucuxi.export("edges")
    found = tucuxi.run("passages", "job", "edited removed egrets", "--words-only").stdout
    assert "nine egrets" in found
    assert "edited herons" not in found
    assert "removed herons" not in found
    since = tucuxi.run("export", "job", "texts", "--since", "2001-01-01").stdout.splitlines()
    assert sorted(json.loads(line)["url"] for line in since) == [A, f"{A}added", f"{A}edited"]
    assert "is no date" in tucuxi.refusal("export", "job", "changes", "--since", "March")


def test_the_stored_graph_follows_a_redirect_that_only_changed_its_target(web, tucuxi):
    others = {"http://b.test/": story("herons"), "http://c.test/": story("cranes")}
    web.pages = {A: page("moved"), f"{A}moved": story("swifts")} | others
    tucuxi.crawl(" ".join([A, *others]), spider="plain")
    for host in ("b.test", "c.test"):
        web.pages[f"{A}moved"] = redirect(f"http://{host}/")
        tucuxi.crawl(None, spider="plain", refresh="all")
        with Jobs([tucuxi.folder / "job"]) as jobs:
            graph = StoredGraph(jobs)
            assert not graph.is_current(jobs)
            graph.update(jobs)
            assert graph.neighbours("a.test", "targets") == [(host, 1)]


def test_a_page_that_is_gone_counts_towards_the_limit_and_may_come_back(web, tucuxi):
    web.pages = {A + name: story(name) for name in ("herons", "cranes", "swifts")}
    web.pages[A] = page("herons", "cranes")
    tucuxi.crawl(A, spider="plain", max_pages=3)
    web.pages |= {A: page("herons", "swifts"), f"{A}cranes": Reply(status=404)}
    tucuxi.crawl(A, spider="plain", refresh="all")
    assert tucuxi.urls() == [A, f"{A}herons"]
    web.pages[f"{A}cranes"] = story("cranes")
    tucuxi.crawl(A, spider="plain", refresh="all")
    assert tucuxi.urls() == [A, f"{A}cranes", f"{A}herons"]


def test_a_killed_refresh_carries_on_in_a_job_at_its_limit(web, tucuxi):
    web.tree(60, hosts=2)
    tucuxi.crawl("http://h0.test/0", max_pages=20)
    pages = tucuxi.urls()
    web.hits.clear()
    web.lag = 0.1
    crawl = tucuxi.start_crawl("http://h0.test/0", max_pages=20, refresh=15)
    wait_until(lambda: len(web.asked()) >= 10)
    crawl.kill()
    crawl.wait()
    tucuxi.crawl("http://h0.test/0", max_pages=20, refresh=15)
    assert len(set(web.asked())) == 15
    assert set(web.asked()) < set(pages) == set(tucuxi.urls())
    assert len(web.asked()) < 25


def test_a_wrappers_refresh_gives_each_fields_old_and_new_value(web, tucuxi):
    def serve(prices):
        web.pages = {
            f"{A}p/{n}": Reply(f"<h1>Tool {n}</h1><p>Price: {price}") for n, price in enumerate(prices)
        }

    serve(["£1.50", "£2.50"])
    marks = [{"url": f"{A}p/{n}", "records": [{"price": f"£{n + 1}.50"}]} for n in (0, 1)]
    (tucuxi.folder / "marks.json").write_text(json.dumps(marks))
    tucuxi.run("learn", "marks.json", "-o", "tools.json", "-s", "DOWNLOAD_DELAY=0")
    tucuxi.crawl(" ".join(web.pages), spider="wrapper", wrapper="tools.json")
    serve(["£1.50", "£3.75"])
    tucuxi.crawl(" ".join(web.pages), spider="wrapper", wrapper="tools.json", refresh="all")
    assert [row["fields"] for row in tucuxi.export("changes")] == [["price: £2.50 → £3.75"]]
    assert sorted(row["price"] for row in tucuxi.export("records")) == ["£1.50", "£3.75"]


def test_visits_go_to_the_folder_that_changes_and_to_what_a_sitemap_dates():
    rng = random.Random(1)
    pages = [
        KnownUrl(f"{A}{folder}/{n}", 1, None, None, None, 990, int(rng.random() < chance), 20)
        for folder, chance in (("news", 0.5), ("archive", 0))
        for n in range(50)
    ]
    chosen = [
        page.url for page in worth_a_visit(lambda: pages, 10, 1000, {f"{A}archive/7": 995, f"{A}news/1": 5})
    ]
    assert chosen[0] == f"{A}archive/7"
    assert all("/news/" in url and url != f"{A}news/1" for url in chosen[1:])


def test_a_dead_link_is_tried_again_and_what_was_not_refreshed_or_compared_is_said(web, tucuxi):
    web.pages = {A: page("late")}
    tucuxi.crawl("a.test", spider="national")
    said = tucuxi.crawl("a.test", spider="national", refresh="all", archive="true").stderr
    assert "0 unchanged, 0 failed, 1 not compared." in said

    web.pages[A] = Reply(status=403)
    said = tucuxi.crawl("a.test", spider="national", refresh="all", status=1).stderr
    assert f"No page could be refreshed, and the job is as it was; {A}: HTTP 403" in said
    assert tucuxi.failures()[A] == "not refreshed, HTTP 403 Forbidden"

    web.pages = {A: page("late"), f"{A}late": page()}
    assert "1 new, 0 changed" in tucuxi.crawl("a.test", spider="national", refresh="all").stderr
    assert (tucuxi.urls(), tucuxi.failures()) == ([A, f"{A}late"], {})
    assert tucuxi.run("export", "job", "cdxj").stdout.count(f'"{A}late"') == 3


def test_a_job_without_content_is_compared_with_its_archive_and_can_gain_content(web, tucuxi):
    def packed(words, clock):
        body = gzip.compress(story(words, clock).body.encode("cp1252"))
        headers = {"Content-Encoding": "gzip", "Content-Type": "text/html; charset=cp1252"}
        return Reply(body, headers=headers)

    web.pages = {
        A: page("same", "edited", "old/"),
        f"{A}old/": page(),
        f"{A}same": packed("grèbes", "10:00:01"),
    }
    web.pages[f"{A}edited"] = packed("herons", "10:00:01")
    tucuxi.crawl("a.test", spider="national", archive="true")
    web.pages |= {f"{A}same": packed("grèbes", "11:22:33"), f"{A}edited": packed("egrets", "11:22:33")}
    (tucuxi.folder / "seeds.txt").write_text("a.test\n-a.test/old/")
    said = tucuxi.crawl("seeds.txt", refresh="all", **NATIONAL).stderr
    assert "0 new, 1 changed, 0 gone, 2 unchanged, 0 failed." in said
    assert [row["url"] for row in tucuxi.export("changes")] == [f"{A}edited"]
    assert "grèbes" in {row["url"]: row["text"] for row in tucuxi.export("texts")}[f"{A}same"]


def test_a_refresh_repairs_the_wrapper_after_a_redesign_or_says_what_it_lost(web, tucuxi):
    names = ["Hammer", "Chisel", "Spanner", "Mallet", "Pliers", "Trowel", "Shovel", "Wrench"]

    def serve(design, first_price):
        prices = [first_price, *(f"£{n}.50" for n in range(2, 9))]
        web.pages = {
            f"{A}p/{n}": Reply(design.format(*each)) for n, each in enumerate(zip(names, prices, strict=True))
        }

    def crawl(**more):
        return tucuxi.crawl(" ".join(web.pages), spider="wrapper", wrapper="tools.json", **more).stderr

    serve("<title>Shop</title><div class=tool><h2>{}</h2><p><b>Price:</b> <i>{}</i></p></div>", "£1.50")
    marks = [
        {"url": f"{A}p/{n}", "records": [{"name": names[n], "price": f"£{n + 1}.50"}]} for n in (1, 2, 3)
    ]
    (tucuxi.folder / "marks.json").write_text(json.dumps(marks))
    tucuxi.run("learn", "marks.json", "-o", "tools.json", "-s", "DOWNLOAD_DELAY=0")
    crawl()
    doctype = "<!doctype html SYSTEM 'about:legacy-compat'>"
    serve(doctype + "<title>Shop</title><main><h1>{}</h1><dl><dt>Cost<dd>{}</dl></main>", "£9.75")
    assert "Repaired the wrapper" in crawl(refresh="all")
    assert sorted(row["name"] for row in tucuxi.export("records")) == sorted(names)
    assert [field for row in tucuxi.export("changes") for field in row["fields"]] == ["price: £1.50 → £9.75"]

    web.pages |= {f"{A}p/{n}": page(text=f"We no longer sell the {names[n]}.") for n in (5, 6)}
    assert "Needs a mark" in crawl(refresh="all")


def test_a_proxy_that_is_down_is_named_and_known_failures_stay(web, tucuxi):
    names = [f"bird{n}" for n in range(40)]
    web.pages = {A + name: story(name) for name in (*names, "removed")} | {A: page(*names, "removed", "lost")}
    tucuxi.crawl(A, spider="plain")
    del web.pages[f"{A}removed"]
    tucuxi.crawl(A, spider="plain", refresh="all")
    known = tucuxi.failures()
    assert known == {A + name: "HTTP 404 Not Found" for name in ("removed", "lost")}
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        proxy = f"127.0.0.1:{unused.getsockname()[1]}"
        tucuxi.env |= dict.fromkeys(("http_proxy", "https_proxy"), f"http://me:hush@{proxy}")
        reason = f"proxy unreachable: {proxy}, connection refused"
        said = tucuxi.crawl(A, spider="plain", refresh="failed").stderr
        assert reason in said.partition("Refreshed job")[2]
        assert tucuxi.failures() == known
        said += tucuxi.crawl(A, spider="plain", refresh="all", status=1).stderr
        assert reason in said.splitlines()[-1]
        assert tucuxi.failures() == known | {A + name: f"not refreshed, {reason}" for name in ("", *names)}
        said += tucuxi.crawl(f"{A} https://b.test/", spider="plain", job="new", status=1).stderr
        assert reason in said.splitlines()[-1]
        assert tucuxi.failures("new") == {A: reason, "https://b.test/": reason}
    assert "hush" not in said


def test_a_refresh_of_all_asks_again_for_urls_that_only_ever_redirected(web, tucuxi):
    names = ("latest", "steady", "opened", "closed")
    web.pages = {A + name: redirect("/v1", 302) for name in names}
    web.pages |= {A: page(*names), f"{A}v1": story("herons"), f"{A}v2": story("egrets")}
    tucuxi.crawl(A, spider="plain")
    web.pages |= {
        f"{A}latest": redirect("/v2", 302),
        f"{A}opened": story("owls"),
        f"{A}closed": Reply(status=404),
    }
    web.hits.clear()
    assert "2 new, 0 changed, 0 gone, 2 unchanged" in tucuxi.crawl(A, spider="plain", refresh="all").stderr
    assert sorted(web.asked()) == sorted(web.pages)
    assert {row["url"] for row in tucuxi.export("changes")} == {f"{A}v2", f"{A}opened"}
    assert tucuxi.failures() == {f"{A}closed": "HTTP 404 Not Found"}
    with Jobs([tucuxi.folder / "job"]) as jobs:
        assert jobs.redirects() == {f"{A}latest": f"{A}v2", f"{A}steady": f"{A}v1"}


def test_asking_again_for_a_seeds_redirects_does_not_widen_the_scope(web, tucuxi):
    club = "http://social.test/club"
    web.pages = {A: redirect(club), club: redirect(f"{club}/news"), f"{club}/news": page("/other")}
    tucuxi.crawl(A, spider="plain")
    web.hits.clear()
    tucuxi.crawl(A, spider="plain", refresh="all")
    assert A in web.asked()
    assert "http://social.test/other" not in web.asked()
