"""`tucuxi mcp`, through the SDK's own client."""

import json
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from harness import TUCUXI, Reply, Tucuxi, Web, page, redirect, wait_until
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from tucuxi_scrapy.mcp_server.paging import MAX_CHARACTERS, as_json, part_of_rows, part_of_text

A = "http://a.test"
OWL = '<script type="application/ld+json">{"@type": "Bird", "size": {"wing": 30}}</script>'


class Model:
    """Calls tools as a language model would."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, **arguments):
        return json.loads(self._text(tool, arguments, is_error=False))

    def refusal(self, tool, **arguments):
        return self._text(tool, arguments, is_error=True)

    def crawl(self, job, **arguments):
        self.call("start_crawl", job=job, **arguments)
        return self.ended(job)

    def ended(self, job):
        wait_until(lambda: self.call("crawl_status", job=job)["state"] != "running")
        return self.call("crawl_status", job=job)

    def _text(self, tool, arguments, is_error):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        [content] = result.content
        assert result.is_error == is_error, content.text
        return content.text


@contextmanager
def served(folder, web, *options):
    words = ["mcp", str(folder), *options, "-s", "DOWNLOAD_DELAY=0", "-s", "TUCUXI_PROCESSES=1"]
    server = StdioServerParameters(command=str(TUCUXI), args=words, env=Tucuxi(folder, web).env)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Model(portal, client)


@pytest.fixture(scope="module")
def web():
    with Web() as web:
        yield web


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("outside") / "served").mkdir()
    return folder


@pytest.fixture(scope="module")
def model(folder, web):
    with served(folder, web) as model:
        yield model


def test_a_long_page_is_fetched_once_and_read_in_parts(model, web):
    lines = [f"Heron number {n} stands in the reeds and waits for a fish." for n in range(500)]
    web.pages[f"{A}/long"] = Reply("<main>" + "".join(f"<p>{line}" for line in lines))
    first = model.call("read_page", url=f"{A}/long")
    rest = model.call("read_page", url=f"{A}/long", offset=first["next_offset"])
    assert (first["markdown"] + rest["markdown"]).strip().split("\n\n") == lines
    assert rest["next_offset"] is None
    assert web.asked().count(f"{A}/long") == 1


def test_a_crawl_is_watched_stopped_searched_and_paged_through(model, web):
    web.pages["http://b.test/"] = page("/owl", "/slow", text="Herons wade in the shallows.")
    web.pages["http://b.test/owl"] = page(title="Owls", text=f"An owl hunts voles by night.{OWL}")
    web.pages["http://b.test/slow"] = page(wait=60)
    assert model.call("start_crawl", job="birds", seeds=["http://b.test/"])["state"] == "running"
    wait_until(lambda: model.call("crawl_status", job="birds")["pages"] == 2)
    model.call("stop_crawl", job="birds")
    assert model.ended("birds")["state"] == "stopped"
    assert {"name": "birds", "kind": "job"} in model.call("list_folder")["rows"]
    assert "another name" in model.refusal("start_crawl", job="birds", seeds=["http://b.test/"])

    first = model.call("read_table", job="birds", table="pages", columns=["url"], limit=1)
    rest = model.call("read_table", job="birds", table="pages", columns=["url"], offset=first["next_offset"])
    assert first["rows"] + rest["rows"] == [{"url": "http://b.test/"}, {"url": "http://b.test/owl"}]
    [thing] = model.call("read_table", job="birds", table="data")["rows"]
    assert (thing["type"], thing["data"]["size"]) == ("Bird", {"wing": 30})
    flat = model.call("read_table", job="birds", table="data", of_type="bird", columns=["size.wing"])
    assert flat["rows"] == [{"size.wing": "30"}]
    [hit] = model.call("search_passages", job="birds", question="voles", words_only=True)["rows"]
    assert "An owl hunts voles" in hit["text"]


def test_a_query_is_paged_through(model, folder):
    (folder / "birds.csv").write_text("name\nheron\nowl\ntern\n")
    (folder / "birds.toml").write_text('[tables.birds]\ncsv = "birds.csv"')
    assert model.call("describe_model", model="birds.toml")["rows"] == [
        {"table": "birds", "columns": ["name"]}
    ]
    sql = "-- all\nSELECT name FROM birds ORDER BY name"
    answer = model.call("run_query", model="birds.toml", sql=sql, offset=1, limit=1)
    assert (answer["rows"], answer["next_offset"], answer["is_partial"]) == ([{"name": "owl"}], 2, False)
    assert "SELECT" in model.refusal("run_query", model="birds.toml", sql="ATTACH '../made.db' AS made")
    assert not (folder.parent / "made.db").exists()


def test_it_keeps_to_its_folder(model, folder):
    (secret := folder.parent / "secret.csv").write_text("word\nswordfish\n")
    (folder / "link.csv").symlink_to(secret)
    (folder / "up").symlink_to(folder.parent)
    (folder / "foreign").mkdir()
    (folder / "foreign/job.sqlite").touch()
    (folder / "foreign/derived").symlink_to(folder.parent)
    for name in ("../secret.csv", "link.csv", "up/secret.csv", str(secret)):
        (folder / "prying.toml").write_text(f"[tables.t]\ncsv = '{name}'")
        assert "server's folder" in model.refusal("run_query", model="prying.toml", sql="SELECT * FROM t")
        assert "server's folder" in model.refusal("start_crawl", job="new", seeds=[A], wrapper=name)
    for name in (str(secret), secret.as_uri(), "link.csv", f"@{A}/seeds.txt", "--logfile=log"):
        assert "not a URL" in model.refusal("read_page", url=name)
        assert "not a URL" in model.refusal("start_crawl", job="new", seeds=[name])
    for name in ("..", "up/job", "foreign"):
        assert "server's folder" in model.refusal("read_table", job=name, table="pages")
        model.refusal("start_crawl", job=name, seeds=[A])
    assert sorted(path.name for path in folder.parent.iterdir()) == ["secret.csv", "served"]


def test_private_addresses_are_refused_however_they_are_reached(model, web):
    with Web() as private:
        url = f"{private.origin}/"
        assert "--allow-private" in model.refusal("read_page", url=url)
        assert "--allow-private" in model.refusal("start_crawl", job="inside", seeds=[url])
        web.pages[f"{A}/moved"] = redirect(url)
        assert "--allow-private" in model.refusal("read_page", url=f"{A}/moved")
        script = f"fetch('{url}').then(reply => reply.text()).then(text => app.innerText = text)"
        web.pages[f"{A}/app"] = Reply(f"<div id=app></div><script>{script}</script>")
        assert "--allow-private" in model.refusal("read_page", url=f"{A}/app")
        # A topic is a description, and never the address of an example page.
        web.pages[f"{A}/herons"] = page("/moved", text="Herons wade in the shallows.")
        status = model.crawl("topic", seeds=[f"{A}/herons"], topic=f"herons\nlike: {url}")
        assert status["pages"] == 1
        assert any("--allow-private" in failure for failure in status["first_failures"])
        assert private.hits == web.visits(f"127.0.0.1:{private.server_port}", robots=True) == []


def test_the_user_can_allow_private_addresses(web, tmp_path):
    web.pages[f"{web.origin}/"] = page(text="Notes of the office.")
    with served(tmp_path, web, "--allow-private") as model:
        assert "Notes of the office." in model.call("read_page", url=web.origin)["markdown"]


@given(st.lists(st.integers(0, 2 * MAX_CHARACTERS), min_size=1, max_size=6), st.integers(1, 4))
def test_parts_are_bounded_and_leave_nothing_out(sizes, limit):
    rows, offset, numbers = [{"n": n, "text": '"' * size} for n, size in enumerate(sizes)], 0, []
    while offset is not None:
        part = part_of_rows(rows, offset, limit)
        assert len(as_json(part["rows"])) <= MAX_CHARACTERS + 2
        numbers, offset = numbers + [row["n"] for row in part["rows"]], part["next_offset"]
    assert numbers == list(range(len(sizes)))
    text, offset, read = "".join("x" * size + "\n" for size in sizes), 0, ""
    while offset is not None:
        part = part_of_text(text, offset)
        assert len(part["markdown"]) <= MAX_CHARACTERS
        read, offset = read + part["markdown"], part["next_offset"]
    assert read == text
