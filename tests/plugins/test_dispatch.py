"""Components are called as Scrapy would call them, though by shorter loops."""

import asyncio
import gc
import json
import weakref

import pytest
from harness import page
from hypothesis import given
from hypothesis import strategies as st
from pydispatch import dispatcher
from scrapy import signals

from tucuxi_scrapy.crawling.internals import dispatch

PLUGINS = """
import asyncio, json
from pydispatch import dispatcher
from scrapy import signals

def note(*event):
    with open("events.jsonl", "a") as file:
        print(json.dumps(event), file=file)

def for_any_sender(item, **others):
    note("any sender", item["url"], sorted(others))

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        listener = cls()
        for receiver in (listener.fails, listener.waits):
            crawler.signals.connect(receiver, signals.item_scraped)
        dispatcher.connect(for_any_sender, signals.item_scraped)
        return listener

    def fails(self):
        raise ValueError("a receiver's fault")

    async def waits(self, response):
        await asyncio.sleep(0.01)
        note("waited", response.url)

class SeesOutput:
    async def process_spider_output(self, response, result):
        async for item in result:
            note("output", item["url"])
            yield item

class Forgetful:
    async def process_response(self, request, response):
        return None if request.url.endswith("/lost") else response
"""
URL = "http://a.test/"


@pytest.mark.parametrize("spider_middlewares", [{}, {"plugins.SeesOutput": 500}])
def test_every_receiver_and_middleware_is_called(tucuxi, web, spider_middlewares):
    (tucuxi.folder / "plugins.py").write_text(PLUGINS)
    tucuxi.env["PYTHONPATH"] = str(tucuxi.folder)
    web.pages = {URL: page("/lost"), f"{URL}lost": page()}
    components = {
        "EXTENSIONS": {"plugins.Listener": 500},
        "SPIDER_MIDDLEWARES": spider_middlewares,
        "DOWNLOADER_MIDDLEWARES": {"plugins.Forgetful": 500},
    }
    settings = {name: json.dumps(value) for name, value in components.items()}
    log = tucuxi.start_crawl(URL, spider="plain", settings=settings, forked=True).communicate(timeout=90)[1]
    assert list(map(json.loads, (tucuxi.folder / "events.jsonl").read_text().splitlines())) == [
        *[["output", URL]] * len(spider_middlewares),
        ["any sender", URL, ["response", "sender", "signal", "spider"]],
        ["waited", URL],
    ]
    assert "a receiver's fault" in log
    assert "Forgetful.process_response cannot return NoneType" in tucuxi.failures()[f"{URL}lost"]
    assert tucuxi.urls() == [URL]


class Sender:
    """Unlike a plain object, it can be referred to weakly."""


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(0, 2)), unique=True))
def test_receivers_are_those_that_pydispatcher_finds(connections):
    receivers = [lambda: None for _ in range(4)]
    sent, senders = [object(), object(), dispatcher.Any], [Sender(), Sender(), dispatcher.Any]
    for receiver, signal, sender in connections:
        dispatcher.connect(receivers[receiver], sent[signal], senders[sender])
    try:
        expected = list(dispatcher.getAllReceivers(senders[0], sent[0]))
        assert list(dispatch._receivers(senders[0], sent[0])) == expected
    finally:
        for receiver, signal, sender in connections:
            dispatcher.disconnect(receivers[receiver], sent[signal], senders[sender])


def test_a_receiver_that_waits_holds_up_no_other():
    async def send():
        sender, called = Sender(), asyncio.Event()
        receivers = [lambda: called.wait(), lambda: called.set()]
        for receiver in receivers:
            dispatcher.connect(receiver, signals.item_scraped, sender)
        results = await asyncio.wait_for(dispatch._send_and_await(signals.item_scraped, sender), 2)
        assert results == list(zip(receivers, [True, None], strict=True))

    asyncio.run(send())


def test_a_signal_takes_any_keyword_and_keeps_no_receiver_alive():
    def receiver(sent):
        return sent

    dispatcher.connect(receiver, signal := object(), sender := Sender())
    assert asyncio.run(dispatch._send_and_await(signal, sender, sent=3)) == [(receiver, 3)]
    assert dispatch._call_receiver(receiver, sent=3) == 3
    reference, receiver = weakref.ref(receiver), None
    gc.collect()
    assert reference() is None


def test_a_long_output_lets_the_rest_of_the_crawl_go_on():
    async def process(number):
        events.append(number)
        if not number:
            asyncio.get_running_loop().call_soon(events.append, "other work")

    events = []
    asyncio.run(dispatch._process_output(range(100), 1, process))
    assert events.index("other work") < 10
