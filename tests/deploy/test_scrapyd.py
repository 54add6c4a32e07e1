"""The tracked files, deployed to a real scrapyd."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from harness import Reply, page, wait_until

from tucuxi_scrapy.job.naming import default_job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn

ROOT = Path(__file__).parents[2]
BOOK = "http://shop.test/books/{}"
# Each process that runs the egg's code says so.
TELLTALE = """
import sys
with open({path!r}, "a") as file:
    print("runner" if "scrapyd.runner" in sys.orig_argv else "pool", file=file)
"""


class Scrapyd:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def ask(self, action, post=True, **fields):
        form = urlencode(fields | {"project": "tucuxi"}, doseq=True)
        url = f"http://127.0.0.1:{self.port}/{action}.json"
        with build_opener(ProxyHandler({})).open(
            *([url, form.encode()] if post else [f"{url}?{form}"])
        ) as reply:
            answer = json.load(reply)
        assert answer["status"] == "ok", answer
        return answer

    def is_up(self):
        with suppress(OSError):
            return self.ask("daemonstatus", post=False)

    def schedule(self, spider, **arguments):
        return self.ask("schedule", spider=spider, setting="DOWNLOAD_DELAY=0", **arguments)["jobid"]

    def wait_for(self, jobs):
        wait_until(lambda: self.is_up()["finished"] == jobs)

    def log(self, jobid):
        return next(self.folder.glob(f"logs/tucuxi/*/{jobid}.log")).read_text("utf-8")

    def items(self, jobid):
        lines = next(self.folder.glob(f"items/tucuxi/*/{jobid}.jl")).read_bytes().splitlines()
        return [json.loads(line) for line in lines]


@pytest.fixture
def scrapyd(tmp_path, tucuxi):
    server, checkout, installed = Scrapyd(tmp_path), tmp_path / "checkout", tmp_path / "installed"
    (tmp_path / "scrapyd.conf").write_text(
        f"[scrapyd]\nhttp_port = {server.port}\npoll_interval = 0.05\nitems_dir = items\n"
    )
    (installed / "tucuxi_scrapy").mkdir(parents=True)
    (installed / "tucuxi_scrapy/__init__.py").write_text("raise SystemExit('an installed copy ran')")
    tucuxi.env |= {"PYTHONPATH": str(installed), "no_proxy": "127.0.0.1"}
    tucuxi.env.pop("SCRAPY_SETTINGS_MODULE", None)
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    daemon = tucuxi.start("-m", "scrapyd", program=sys.executable, start_new_session=True, **silent)
    del tucuxi.env["PYTHONPATH"]
    try:
        listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listed, cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file():
                (checkout / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, checkout / name)
        config = checkout / "scrapy.cfg"
        config.write_text(config.read_text().replace(":6800", f":{server.port}"))
        with (checkout / "tucuxi_scrapy/relevance/chains.py").open("a") as code:
            code.write(TELLTALE.format(path=str(tmp_path / "ran")))
        wait_until(server.is_up)
        deployed = tucuxi.run("-m", "scrapyd_client.deploy", program=sys.executable, cwd=checkout)
        assert json.loads(deployed.stdout)["status"] == "ok", deployed.stdout
        shutil.rmtree(checkout)
        yield server
    finally:
        os.killpg(daemon.pid, signal.SIGKILL)


def test_a_deployed_egg_runs_stops_and_resumes(scrapyd, web, tucuxi, tmp_path):
    assert {"focused", "national", "wrapper"} <= set(scrapyd.ask("listspiders", post=False)["spiders"])
    web.pages["http://lists.test/terms"] = Reply("bird\nfeather\nnest")
    web.pages["http://lists.test/seeds"] = Reply("http://birds.test/")
    web.pages["http://birds.test/"] = page("/0", "/1", text="A bird has a feather in its nest. " * 2000)
    web.pages |= {f"http://birds.test/{n}": page(text=f"Bird number {n}") for n in range(2)}
    chain = [f"http://a.test/{n}" for n in range(60)]
    for n, url in enumerate(chain):
        web.pages[url] = page(*chain[n + 1 : n + 2], "/skip/", text=f"Part {'ab' * n}")
    shelf = {BOOK.format(n): f"<h1>{title}</h1>" for n, title in enumerate(["Emma", "Kim", "Hard Times"])}
    web.pages |= {url: Reply(html) for url, html in shelf.items()}
    books = learn([Example(url, shelf[url], [{"title": shelf[url][4:-5]}]) for url in list(shelf)[:2]])
    national = {"seeds": f"{chain[0]}\n-http://a.test/skip/", "contact": "ops@example.org"}

    web.lag = 0.3
    focused = scrapyd.schedule(
        "focused", seeds="@http://lists.test/seeds", thesaurus="http://lists.test/terms"
    )
    wrapper = scrapyd.schedule("wrapper", seeds=BOOK.format(2), follow="false", wrapper=books.to_json())
    mistaken = scrapyd.schedule("national", **national, max_pages="many")
    first = scrapyd.schedule("national", **national)
    wait_until(lambda: chain[1] in web.asked())
    assert scrapyd.ask("cancel", job=first)["prevstate"] == "running"
    wait_until(lambda: first in [job["id"] for job in scrapyd.ask("listjobs", post=False)["finished"]])
    web.lag = 0
    [job] = tmp_path.glob("jobs/national-*")
    assert Status.of(job).state == "stopped"
    second = scrapyd.schedule("national", **national)
    scrapyd.wait_for(5)

    assert web.asked("a.test") == chain
    assert [item["url"] for item in scrapyd.items(first) + scrapyd.items(second)] == chain
    assert "Resuming after" in scrapyd.log(second)
    assert f"tucuxi export {job}" in scrapyd.log(second)
    [line] = scrapyd.log(mistaken).splitlines()
    assert line.endswith("max_pages cannot be 'many'; give the most pages to fetch in all, 1 or more.")
    assert [item["relevant"] for item in scrapyd.items(focused)][:1] == [True]
    assert scrapyd.items(wrapper) == [{"_url": BOOK.format(2), "title": "Hard Times", "_doubts": []}]
    assert set((tmp_path / "ran").read_text().split()) == {"runner", "pool"}


def test_a_jobid_finds_its_job_whatever_the_arguments(tmp_path, monkeypatch):
    def folder(command, jobid):
        job = default_job("national", command, jobid)
        job.close()
        return job.folder

    monkeypatch.chdir(tmp_path)
    generated = uuid.uuid1().hex
    assert folder(1, generated) == folder(2, generated) == folder(1, uuid.uuid1().hex) == folder(1, None)
    assert folder(1, "it") == folder(2, "it") == Path("jobs/national-it")
    assert folder(1, "/../../x").parent == Path("jobs")


CANCELLED_EARLY = """
import asyncio, signal
from scrapy.core.engine import ExecutionEngine
from tucuxi_scrapy.cli import main
open_spider = ExecutionEngine.open_spider_async
async def open_slowly(engine, **options):
    await open_spider(engine, **options)
    signal.raise_signal(signal.SIGINT)
    await asyncio.sleep(0.1)
ExecutionEngine.open_spider_async = open_slowly
main()
"""


def test_a_crawl_that_is_cancelled_as_it_opens_stops_cleanly(web, tucuxi, tmp_path):
    web.fallback = lambda hit: page(wait=0.5)
    words = tucuxi.crawl_words("http://a.test/", spider="national")
    tucuxi.start("-c", CANCELLED_EARLY, *words, program=sys.executable).communicate(timeout=60)
    status = Status.of(tmp_path / "job")
    assert (status.state, status.reason) == ("stopped", "shutdown")
