import json
import re
import time
from dataclasses import asdict

from harness import Reply, page, redirect, wait_until

from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.job.status_text import RateWindow, Sample, time_left
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.why import History

NATIONAL = {"spider": "national", "contact": "me@example.org"}


def test_traps_budgets_and_sessions_show_in_status_and_why(web, tucuxi):
    def endless(hit):
        n = int(hit.url.rpartition("=")[2])
        if "/go?" in hit.url:
            return redirect(f"/list?p={n}")
        return page(f"/go?p={n + 1}", text=f"Page {n}")

    web.fallback = lambda hit: endless(hit) if "?p=" in hit.url else None
    web.pages |= {
        "http://a.test/": page("/list?p=1", "/shop", "/gone", "http://out.test/", text="Home"),
        "http://a.test/shop": redirect("/shop;jsessionid=A1"),
        "http://a.test/shop;jsessionid=A1": page("/shop;jsessionid=A1", "/;jsessionid=A1", text="Shop"),
    }
    tucuxi.crawl("http://a.test/", max_host_pages=5, **NATIONAL)
    first = Status.of(tucuxi.folder / "job")
    assert first.pages == 5
    assert "over the host's budget" in first.errors

    tucuxi.crawl("http://a.test/", max_host_pages="", **NATIONAL)
    status = json.loads(tucuxi.run("status", "job", "--json").stdout)
    assert (status["state"], status["queued"]) == ("finished", 0)
    assert 300 < status["pages"] < 320
    assert status["seconds"] > first.seconds
    assert status["bytes"] > first.bytes > 0
    assert status["errors"] == {"endless near-identical pages": 1, "HTTP 404 Not Found": 1}
    assert web.asked().count("http://a.test/shop;jsessionid=A1") == 1

    told = tucuxi.run("why", "job", "a.test/list?p=1").stdout
    assert "Fate     fetched at" in told
    assert told.endswith("Path     http://a.test/\n      -> http://a.test/list?p=1\n")
    with Jobs([tucuxi.folder / "job"]) as jobs:
        history = History(jobs)
        assert history.path("http://out.test/") == ["http://a.test/", "http://out.test/"]
        assert history.path("http://a.test/unknown") == []
        assert history.scope("http://out.test/").startswith("out")
        assert history.fate("http://out.test/", ["http://out.test/"]).endswith("out of scope")
        assert history.fate("http://a.test/shop", ["http://a.test/shop"]).startswith("redirected")
        assert history.fate("http://a.test/gone", ["http://a.test/gone"]) == "not fetched: HTTP 404 Not Found"


def test_a_running_and_a_killed_job(web, tucuxi):
    web.pages["http://a.test/"] = Reply(status=503, headers={"Retry-After": "600"})
    process, folder = tucuxi.start_crawl("http://a.test/", **NATIONAL), tucuxi.folder / "job"
    wait_until(lambda: web.asked() and Status.of(folder).hosts_waiting)
    assert Status.of(folder).state == "running"
    process.kill()
    process.wait()
    shown = tucuxi.run("status", "job").stdout
    assert shown.startswith("job: killed")
    assert "Waiting  a.test for" in shown
    with Jobs([folder]) as jobs:
        assert History(jobs).fate("http://a.test/", ["http://a.test/"]).startswith("waiting for its host")


def test_relevance_is_provisional_until_the_page_limit_ends_the_crawl(web, tucuxi):
    web.pages = {"http://a.test/": page("/a", "/b", text="A bird."), "http://a.test/a": page("/c")}
    web.fallback = lambda hit: (
        None if "robots" in hit.url else Reply(status=503, headers={"Retry-After": "600"})
    )
    tucuxi.crawl("http://a.test/", measure="hybrid", max_pages=1)
    shown = tucuxi.run("status", "job").stdout
    assert shown.startswith("job: finished (max_pages reached)")
    assert "provisionally" not in shown
    process = tucuxi.start_crawl("http://a.test/", measure="hybrid", max_pages=9)
    wait_until(lambda: Status.of(tucuxi.folder / "job").is_live)
    shown = tucuxi.run("status", "job").stdout
    process.kill()
    process.wait()
    assert "provisionally relevant" in shown


def test_failures_are_counted_as_they_change(tmp_path):
    job = JobWriter(tmp_path)
    job.add_failures([("a", "slow: 1"), ("b", "slow: 2"), ("c", "slow"), ("a", "gone"), ("b", "slow: 3")])
    job.clear_failure("c")
    assert job.count_failures() == {"gone": 1, "slow": 1}
    job.close()


def test_the_end_is_estimated_from_the_latest_rates():
    pace = RateWindow(Sample(0, 0, 0, 0, 0))
    pace.rates(Sample(100, 5, 0, 5, 1000))
    rates = pace.rates(Sample(140, 405, 0, 405, 800))
    assert (rates.pages, rates.queued) == (10, -5)
    assert time_left(rates, 800, None, 0) == 160
    assert time_left(rates, 800, None, 900) == 900
    assert time_left(rates, 800, 100, 0) == 10


def test_a_job_that_has_ended_shows_only_the_waits_that_hosts_asked_for_and_that_remain(tmp_path, tucuxi):
    waits = [("a.test", 9000, "politeness"), ("b.test", 60, "Retry-After"), ("c.test", 14_400, "Retry-After")]
    waits = [dict(zip(("host", "seconds", "why"), wait, strict=True)) for wait in waits]
    with JobWriter(tmp_path / "job") as job:
        job.set_fact("status", asdict(Status(updated_at=time.time() - 3600, longest_waits=waits)))
        job.commit()
    shown = tucuxi.run("status", tmp_path / "job").stdout
    assert re.findall(r"\w\.test.*", shown) == ["c.test for 3 h (Retry-After)"]
