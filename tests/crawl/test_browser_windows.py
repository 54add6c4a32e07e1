"""A window is used again, and no page finds a trace of another. A busy machine costs a page no time."""

import asyncio

import psutil
import pytest

from tucuxi_scrapy.crawling.render.browser import SharedBrowser
from tucuxi_scrapy.crawling.render.installed import find_browser
from tucuxi_scrapy.crawling.render.resources import Resource
from tucuxi_scrapy.crawling.render.tab import BrowserTab
from tucuxi_scrapy.crawling.render.window import Visitor

A = Visitor("https://a.test", "agent")
FIND = """async () => [document.cookie, localStorage.length, sessionStorage.length, name, history.length > 2,
    (await indexedDB.databases()).length, (await caches.keys()).length,
    (await Array.fromAsync((await navigator.storage.getDirectory()).keys())).length].filter(Boolean)"""
LEAVE = """async () => {
    const write = () => { localStorage.a = sessionStorage.a = name = 'x'; document.cookie = 'a=1; path=/' };
    write(); setInterval(write); onpagehide = onunload = write;
    history.pushState(0, '', '/one'); history.pushState(0, '', '/two');
    await new Promise((resolve) => indexedDB.open('a').onsuccess = resolve); await caches.open('a');
    await (await navigator.storage.getDirectory()).getFileHandle('a', {create: true}) }"""


class Site:
    """Answers everything with an empty page that sets a hidden cookie."""

    def __init__(self):
        self.cookies = []

    async def answer(self, route, request):
        self.cookies += filter(None, [(await request.all_headers()).get("cookie")])
        headers = {"set-cookie": "id=1; HttpOnly; Secure; SameSite=None"}
        await route.fulfill(content_type="text/html", body="<body>", headers=headers)


@pytest.fixture(scope="module")
def in_browser():
    """Gives the window, and the result of the action."""

    async def visit(visitor, handler, action):
        async with browser.page(visitor, handler) as page:
            return page, await action(page)

    browser = SharedBrowser(find_browser(None))
    with asyncio.Runner() as runner:
        yield lambda *arguments: runner.run(visit(*arguments))
        runner.run(browser.close())


def running(code, visitor=A):
    async def run(page):
        await page.goto(f"{visitor.origin}/")
        return await page.evaluate(code)

    return run


def test_the_next_page_in_a_window_finds_nothing_of_the_last(in_browser):
    first, left = in_browser(A, Site(), running(f"({LEAVE})().then({FIND})"))
    assert len(left) == 8
    assert in_browser(A, site := Site(), running(FIND)) == (first, [])
    assert site.cookies == []


@pytest.mark.parametrize("other", [A._replace(origin="https://b.a.test"), A._replace(account="member")])
def test_other_sites_and_accounts_get_other_windows(in_browser, other):
    first, _ = in_browser(A, Site(), running("0"))
    second, _ = in_browser(other, Site(), running("0", other))
    assert first.context is not second.context


def test_a_window_in_which_another_site_could_store_something_is_closed(in_browser):
    frame = """new Promise((onload) => document.body.append(
        Object.assign(document.createElement('iframe'), {src: 'https://b.test/', onload}))).then(() => 0)"""
    assert in_browser(A, Site(), running(frame))[0].is_closed()


class SlowData:
    is_held_up = False

    async def download(self, wanted):
        await asyncio.sleep(2.5)
        return Resource(200, {}, b"heron")


@pytest.mark.parametrize(("load", "is_built"), [(0, False), (10, True)])
def test_time_lost_to_a_busy_machine_does_not_count(in_browser, monkeypatch, load, is_built):
    monkeypatch.setattr(psutil, "getloadavg", lambda: (load * psutil.cpu_count(),) * 3)
    html = "<p id=p></p><script>fetch('/data').then((r) => r.text()).then((t) => p.innerText = t)</script>"
    tab = BrowserTab(f"{A.origin}/", html, [], SlowData())
    _, rendered = in_browser(A, tab, lambda page: tab.render(page, 1))
    assert ("heron" in rendered.html, rendered.is_out_of_time) == (is_built, not is_built)


def test_a_window_that_crashed_while_idle_is_not_used_again(in_browser):
    first, _ = in_browser(A, Site(), running("0"))

    async def crash_the_first(page):
        await running("0")(page)
        devtools = await first.context.new_cdp_session(first)
        async with first.expect_event("crash"):
            crashing = asyncio.ensure_future(devtools.send("Page.crash"))  # which is never answered
        crashing.cancel()

    in_browser(A._replace(account="other"), Site(), crash_the_first)
    assert in_browser(A, Site(), running("1"))[1] == 1
    assert first.is_closed()
