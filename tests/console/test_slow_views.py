from threading import Event

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from tucuxi_scrapy.console import background, tabs
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.writer import JobWriter


@pytest.fixture
def slow_tab(tmp_path, monkeypatch):
    """A tab of a job that counts as large, the event that lets it answer, and the searches that it made."""

    def view(request, jobs):
        searches.append(request["q"])
        go_on.wait(60)
        if request["q"] == "bad":
            raise InputError("That cannot be searched.")
        return {"problem": f"Found {request['q']}."}

    searches, go_on = [], Event()
    monkeypatch.setattr(tabs, "LARGE_JOB", 0)
    JobWriter(tmp_path / "job").close()
    app = Starlette(routes=[tabs.tab("pages", "reading.html", view)])
    app.state.workspace, app.state.base = Workspace(tmp_path), "/"
    return lambda text: TestClient(app).get("/pages", params={"job": "job", "q": text}), go_on, searches


def test_a_slow_view_says_so_and_then_gives_each_request_its_own_reply_once(slow_tab, monkeypatch):
    get, go_on, searches = slow_tab
    monkeypatch.setattr(background, "WAIT_SECONDS", 0)
    for text in ("heron", "heron", "bad"):
        reply = get(text)
        assert reply.status_code == 202
        assert "Working this out" in reply.text
        assert 'http-equiv="refresh"' in reply.text
    monkeypatch.setattr(background, "WAIT_SECONDS", 60)
    go_on.set()
    assert "Found heron." in get("heron").text
    assert ((reply := get("bad")).status_code, "cannot be searched" in reply.text) == (400, True)
    assert sorted(searches) == ["bad", "heron"]
    assert get("heron").status_code == 200
    assert searches.count("heron") == 2
