"""Crawls and queries, which the API runs in a child process."""

import asyncio
import gc
import logging
import signal
import sys
import threading
from functools import partial

import psutil
import pytest
from harness import Reply, page, wait_until

import tucuxi_scrapy as api

QUICK = {"DOWNLOAD_DELAY": 0, "TUCUXI_RENDER": "never"}
OWN = """
from tucuxi_scrapy.spider import ProfileSpider

class Chain(ProfileSpider):
    name = "chain"

class Shout:
    def process_item(self, item):
        print("a pipeline may print")
        item["shout"] = item["title"].upper()
        return item
"""


@pytest.fixture
def site(web, tmp_path, monkeypatch):
    """An endless chain of pages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    web.lag = 0.02
    web.fallback = lambda hit: (
        page(f"/{int(number) + 1}") if (number := hit.url.rpartition("/")[2]).isdecimal() else None
    )
    return web.origin


def state_of_the_process():
    return (
        signal.getsignal(signal.SIGINT),
        logging.root.handlers[:],
        gc.get_threshold(),
        gc.get_freeze_count(),
    )


@pytest.mark.usefixtures("real_processes")
def test_a_crawl_is_interrupted_resumed_and_cancelled_and_gives_each_page_once(
    site, tmp_path, monkeypatch, request
):
    (tmp_path / "own_parts.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    from own_parts import Chain, Shout

    # A test run in the background of a shell ignores the signal.
    request.addfinalizer(partial(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT)))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    before, seen = state_of_the_process(), []
    call = {
        "seeds": [f"{site}/0".replace("//", "//me:secret@")],
        "job": tmp_path / "job",
        "settings": QUICK | {"ITEM_PIPELINES": {Shout: 700}},
    }
    first = api.crawl(Chain, **call)
    seen.append(next(first))
    assert first.running
    assert repr(first).startswith("<Crawl into job: running, ")
    assert not any(
        "secret" in "".join(each.cmdline())
        for each in psutil.Process().children()
        if each.status() != "zombie"
    )
    with pytest.raises(TimeoutError):
        first.wait(0.01)
    threading.Timer(0.2, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        first.wait()
    assert (first.running, first.finish_reason, first.job.status().state) == (False, "shutdown", "stopped")
    seen += first

    async def resume():
        async with api.crawl("own_parts.Chain", **call) as second:
            seen.append(await anext(second))
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(second, 0.1)
            assert not second.running
            seen.extend([page async for page in second])
            return await second

    job = asyncio.run(resume())
    assert [page.url for page in seen] == [f"{site}/{n}" for n in range(job.status().pages)]
    assert seen[-1].extra == {"shout": "BIRDS"}
    assert state_of_the_process() == before


def test_a_crawls_mistake_is_raised_in_pythons_terms(site, tmp_path):
    crawl = api.crawl("national", seeds=(f"{site}/{n}" for n in range(20_000)))
    with pytest.raises(api.InputError, match=r"^The argument contact is missing; add contact=… with"):
        list(crawl)
    assert repr(crawl).startswith("<Crawl failed: The argument contact")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.usefixtures("real_processes")
def test_a_crawl_stopped_at_once_is_no_failure(site):
    with api.crawl("plain", seeds=f"{site}/0", settings=QUICK) as crawl:
        pass
    assert (crawl.running, crawl.finish_reason, list(crawl)) == (False, "shutdown", [])


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("os._exit(3)", 3)])
def test_a_crawl_stops_cleanly_with_its_program(site, tucuxi, ending, status):
    script = f"""import os, tucuxi_scrapy
crawl = tucuxi_scrapy.crawl("plain", seeds="{site}/0", job="job", settings={QUICK})
next(crawl)
{ending}"""
    said = tucuxi.run("-c", script, program=sys.executable, status=status).stderr
    assert ("A crawl was stopped, as nothing waited for it" in said) == (not ending)
    wait_until(lambda: not api.open_job("job").status().is_live)
    assert api.open_job("job").status().state == "stopped"


def test_a_partial_answer_is_raised_with_its_rows(site, web, tmp_path):
    def bird(name):
        return f"<h1>{name}</h1><p>Call: <b>{name} song</b></p>"

    marks = [
        {"url": f"{site}/{n}", "html": bird(n), "records": [{"call": f"{n} song"}]} for n in ("owl", "tit")
    ]
    api.learn(marks).save("birds.json")
    (tmp_path / "model.toml").write_text(f'[tables.birds]\nwrapper = "birds.json"\nurl = "{site}/{{name}}"')
    web.pages |= {f"{site}/wren": Reply(bird("wren")), f"{site}/rook": Reply(status=403)}
    with pytest.raises(api.IncompleteAnswerError, match="The answer is partial, as 1 page failed") as raised:
        api.query("model.toml", "SELECT call FROM birds WHERE name IN ('wren', 'rook')", settings=QUICK)
    assert raised.value.answer.rows() == [{"call": "wren song"}]
    assert list(raised.value.answer.failures) == [f"{site}/rook"]
