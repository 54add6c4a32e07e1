"""Starting, watching and steering crawls, and who may."""

import http.client
import re
from urllib.parse import urlsplit

import pytest
from harness import page, wait_until
from playwright.sync_api import expect

from tucuxi_scrapy.console.launching import check_inside
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.status import Status

BIRDS = "The albatross and the heron have long feathers, and each builds a nest."


@pytest.mark.usefixtures("real_processes")
def test_a_crawl_is_started_by_keyboard_steered_and_outlives_the_console(web, tucuxi, tab):
    web.fallback = lambda hit: page(f"/{len(web.hits)}x", title="<b>Birds</b>", text=BIRDS, wait=0.2)
    folder = tucuxi.folder / "jobs/birds"
    tab.get_by_role("link", name="A focused crawl").press("Enter")
    tab.get_by_label("Seeds").first.fill("a.test")
    tab.keyboard.press("Tab")
    tab.keyboard.type("bird, nest")
    tab.get_by_label("Name").fill("birds")
    tab.get_by_label("Most pages").fill("many")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("“Most pages” cannot be 'many'")
    expect(tab.get_by_label("Most pages")).to_be_focused()
    assert not folder.exists()
    tab.get_by_label("Most pages").fill("600")
    tab.keyboard.press("Enter")
    try:
        expect(tab.locator("pre").first).to_contain_text("tucuxi crawl focused -a job=jobs/birds")
        expect(tab.get_by_role("link", name="<b>Birds</b>")).to_be_visible()
        expect(tab.get_by_role("row", name=re.compile("^bird (found|implied)"))).to_contain_text("heron")
        expect(tab.locator("svg a").first).to_have_attribute("href", re.compile(r"pages\?job=.*&min="))
        for button, at_once, state, focused in (
            ("Pause", "pausing", "paused", "Resume"),
            ("Resume", "resuming", "running", "Pause"),
            ("Stop", "stopping", "stopped", "Resume"),
        ):
            with tab.expect_navigation() as reply:
                tab.get_by_role("button", name=button).press("Enter")
            assert re.search(f'class="badge[ a-z]*">({state}|{at_once})<', reply.value.text())
            expect(tab.get_by_role("status")).to_have_text(state)
            expect(tab.get_by_role("button", name=focused)).to_be_focused()
        tab.get_by_label("More seeds").fill("b.test")
        tab.get_by_role("button", name="Add seeds").press("Enter")
        expect(tab.locator("#added")).to_contain_text(re.compile(r"1 new seed.*\s+It is not running"))
        expect(tab.get_by_role("button", name="Add seeds")).to_be_focused()
        assert Status.of(folder).state == "stopped"
        tab.get_by_role("button", name="Resume").press("Enter")
        expect(tab.get_by_role("status")).to_have_text("running")

        tab.get_by_label("More seeds").fill("ftp://c.test/")
        tab.get_by_role("button", name="Add seeds").press("Enter")
        expect(tab.get_by_role("alert")).to_contain_text("is not an http(s) URL")
        figures, notice = tab.locator(".figures dd").first, tab.locator("#not-live")
        expect(figures).not_to_have_text(figures.text_content())
        tab.evaluate("getSelection().selectAllChildren(document.querySelector('.figures'))")
        expect(notice).to_contain_text("It waits while text is selected")
        tab.evaluate("getSelection().removeAllRanges()")
        expect(notice).to_be_empty()
        tucuxi.started[0].kill()
        expect(notice).to_contain_text("The console does not answer")
        before = len(web.asked("b.test"))
        wait_until(lambda: len(web.asked("b.test")) > before + 1)
    finally:
        if folder.exists():
            (folder / "stop").touch()
            wait_until(lambda: not Status.of(folder).is_live)


def test_only_the_holder_of_the_token_gets_in_and_only_from_its_own_pages(console):
    address = urlsplit(console)

    def status(path, method="GET", **headers):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request(method, path, headers=headers)
        return connection.getresponse().status

    assert address.hostname == "127.0.0.1"
    assert status(address.path) == status(f"{address.path}static/console.css") == 200
    assert status("/") == status("/static/console.css") == status(f"/{'0' * 32}/") == 403
    assert status(address.path, Host=f"rebound.test:{address.port}") == 403
    assert status(f"{address.path}new", "POST", Origin="http://127.0.0.1:1") == 403
    assert status(f"{address.path}watch?job=../x") == 400


@pytest.mark.parametrize(
    "name", ["../secret.txt", "{outside}/secret.txt", "link.txt", "out/secret.txt#Branch"]
)
def test_no_name_leads_out_of_the_folder(tmp_path, name):
    (root := tmp_path / "root").mkdir()
    (tmp_path / "secret.txt").touch()
    (root / "link.txt").symlink_to(tmp_path / "secret.txt")
    (root / "out").symlink_to(tmp_path)
    workspace, name = Workspace(root), name.format(outside=tmp_path)
    assert workspace.files(".txt") == []
    with pytest.raises(InputError):
        workspace.path(name)
    with pytest.raises(InputError):
        check_inside(workspace, ["-a", f"thesaurus={name}"])
