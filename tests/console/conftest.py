"""The real `tucuxi serve`, in the machine's Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.fail("These tests need Chromium; install it, as in: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--no-proxy-server"])


@pytest.fixture
def console(tucuxi):
    """The address of a console on the scratch folder. Its crawls use the test's web as their proxy."""
    return tucuxi.start("serve", forked=True).stdout.readline().split()[-1]


@pytest.fixture
def tab(browser, console):
    errors = []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("response", lambda reply: reply.status < 500 or errors.append(reply.url))
        tab.goto(console)
        yield tab
    assert errors == []
