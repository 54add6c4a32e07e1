"""pywb and ReplayWeb.page replay one archive in Chromium, with its site out of reach."""

import gzip
import json
import time
from hashlib import sha1
from zipfile import ZipFile

import pytest
from harness import Reply, Tucuxi, Web, page, redirect, wait_until
from playwright.sync_api import expect, sync_playwright
from viewers import OFFLINE, load_package, show_in_pywb, show_in_replayweb, start_pywb, start_replayweb

from tucuxi_scrapy.crawling.archive import wacz
from tucuxi_scrapy.crawling.render.installed import find_browser
from tucuxi_scrapy.operations.export.writing import export

SITE = "http://www.marsh.test"
WIDE = "http://cdn.test/w_20,h_20/heron.svg"
GREEN, RED = "rgb(40, 90, 60)", "rgb(140, 30, 30)"
ODD_PATHS = ["/docs/", "/x//y/", "/q?b=2&a=x%2Fy", "/q?b=3&a=x%2Fy", "/q?s=Grey+heron&e=", "/caf%C3%A9/a%20b"]
POSTS = [
    ("application/json", '{"page": 1, "filter": {"tags": ["a b", "é"], "all": true, "near": null}}'),
    ("application/json", '{"page": 2, "filter": {"tags": ["a b", "é"], "all": true, "near": null}}'),
    ("application/json", '{"q": "", "zoom": 2.0}'),
    ("application/json", '{"q": "owl", "zoom": 2.0}'),
    ("application/x-www-form-urlencoded", "name=Grey+heron&share=50%25"),
    ("application/x-www-form-urlencoded", "name=Barn+owl&share=50%25"),
    ("text/plain", '{"kind": "swift"}'),
    ("application/octet-stream", "\x01\x02>>?"),
    ("application/octet-stream", "\x03\x04>>?"),
    (
        "multipart/form-data; boundary=b",
        '--b\r\nContent-Disposition: form-data; name="n"\r\n\r\n1\r\n--b--\r\n',
    ),
    (
        "multipart/form-data; boundary=b",
        '--b\r\nContent-Disposition: form-data; name="n"\r\n\r\n2\r\n--b--\r\n',
    ),
]
APP = f"""<!doctype html><meta charset=utf-8><title>Sightings</title><div id="root"></div><script>
Promise.all({json.dumps(POSTS)}.map(([type, body]) =>
    fetch("/app/", {{method: "POST", headers: {{"Content-Type": type}}, body}}).then(reply => reply.json())
)).then(answers => {{ root.innerHTML = `<h1>${{answers.join(" ")}}</h1>` }})</script>"""


def answer_to(body):
    return sha1(body).hexdigest()[:6]


ANSWERS = " ".join(answer_to(body.encode()) for _, body in POSTS)


def app(hit):
    if hit.method == "GET":
        return Reply(APP)
    return Reply(json.dumps(answer_to(hit.body)), headers={"Content-Type": "application/json"})


def styled(heading, *links, sheet="/style.css", text=""):
    head = f'<link rel="stylesheet" href="{sheet}"><h1>{heading}</h1>'
    return page(*links, title=heading, head=head, text=f"{text} This is one of the pages about the marsh.")


def style(colour):
    return Reply(f"h1 {{ color: {colour} }}", headers={"Content-Type": "text/css"})


def picture(width):
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{width}"/>'
    return Reply(svg, headers={"Content-Type": "image/svg+xml"})


@pytest.fixture(scope="module")
def archived(tmp_path_factory):
    """The commands, in a folder with a job that was crawled and then refreshed, and its package."""
    with Web() as web:
        tucuxi = Tucuxi(tmp_path_factory.mktemp("replay"), web)
        web.pages = {f"{SITE}{path}": styled(f"Odd {number}") for number, path in enumerate(ODD_PATHS)} | {
            f"{SITE}/": styled("Front", "/docs", *ODD_PATHS, "/app/", "/gone", "/twin"),
            f"{SITE}/docs": redirect("/docs/"),
            f"{SITE}/app/": app,
            f"{SITE}/gone": styled("Gone", text=f'<img src="/small.svg" srcset="{WIDE} 1x, /huge.svg 3x">'),
            f"{SITE}/small.svg": picture(10),
            WIDE: picture(20),
            f"{SITE}/huge.svg": picture(90),
            f"{SITE}/twin": styled("Twin", sheet="/twin.css", text="The bittern booms at dawn. " * 30),
            f"{SITE}/style.css": style(GREEN),
            f"{SITE}/twin.css": style(GREEN),  # a revisit, of an original that then changes
        }
        options = {"spider": "plain", "job": "archived", "archive": "true"}
        tucuxi.crawl(f"{SITE}/", archive_title="Marsh birds", archive_description="Kept for study", **options)
        tucuxi.first_crawl = time.strftime("%Y%m%d%H%M%S", time.gmtime())
        wait_until(lambda: time.strftime("%Y%m%d%H%M%S", time.gmtime()) > tucuxi.first_crawl)
        web.pages |= {f"{SITE}/style.css": style(RED), f"{SITE}/gone": Reply(status=410)}
        tucuxi.crawl(f"{SITE}/", refresh="all", **options)
    tucuxi.run("export", "archived", "wacz", "-o", "site.wacz")
    with pytest.MonkeyPatch.context() as patch:  # as for a large archive
        patch.setattr(wacz, "BLOCK_LINES", 8)
        patch.setattr(wacz, "SEARCHED_BYTES", 1600)
        export([tucuxi.folder / "archived"], "wacz", tucuxi.folder / "large.wacz")
    yield tucuxi
    for process in tucuxi.started:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser(None), args=OFFLINE)


@pytest.fixture
def tab(browser):
    with browser.new_context() as context:
        asked = []
        context.on("request", lambda request: asked.append(request.url))
        expect.set_options(timeout=20_000)
        yield context.new_page()
        assert [
            url for url in asked if url.startswith("http") and not url.startswith("http://127.0.0.1:")
        ] == []


def check_pages(show):
    def heading(path, timestamp="2999"):
        return show(f"{SITE}{path}", timestamp).locator("h1")

    for number, path in enumerate(ODD_PATHS):
        expect(heading(path)).to_have_text(f"Odd {number}")
    expect(heading("/app/")).to_have_text(ANSWERS)
    expect(heading("/docs")).to_have_text("Odd 0")
    expect((gone := show(f"{SITE}/gone", "2000")).locator("h1")).to_have_text("Gone")
    expect(gone.locator("img")).to_have_js_property("naturalWidth", 20)
    for path, timestamp, text, colour in [
        ("/", "2999", "Front", RED),
        ("/twin", "2999", "Twin", GREEN),
        ("/", "2000", "Front", GREEN),
    ]:
        expect(shown := heading(path, timestamp)).to_have_text(text)
        expect(shown).to_have_css("color", colour)


def test_pywb_replays_the_index_and_the_package(archived, tab):
    origin = start_pywb(archived, "wb-manager init packed", "wb-manager add --unpack-wacz packed large.wacz")
    check_pages(lambda url, timestamp: show_in_pywb(tab, f"{origin}/site", url, timestamp))
    expect(show_in_pywb(tab, f"{origin}/packed", f"{SITE}/app/").locator("h1")).to_have_text(ANSWERS)


@pytest.fixture(scope="module")
def replayweb(archived):
    return start_replayweb(archived)


@pytest.mark.parametrize(("name", "member"), [("site", "indexes/index.cdx"), ("large", wacz.WORDS)])
def test_replayweb_lists_searches_and_replays_the_package(archived, replayweb, tab, name, member):
    with ZipFile(path := archived.folder / f"{name}.wacz") as package:
        assert member in package.namelist()
    load_package(tab, replayweb, path)
    expect(tab.get_by_text("Marsh birds").first).to_be_visible()
    expect(tab.get_by_text("Kept for study").first).to_be_visible()
    expect(listed := tab.locator("wr-page-entry")).to_have_count(len(ODD_PATHS) + 4)
    tab.get_by_placeholder("Search by").fill("bittern")
    expect(listed).to_have_count(1)
    listed.get_by_role("link").first.click()
    expect(tab.frame_locator("wr-coll-replay iframe").locator("h1")).to_have_text("Twin")
    check_pages(lambda url, timestamp: show_in_replayweb(tab, url, timestamp))


def test_the_collection_is_described_and_its_seed_marked(archived):
    archived.run("export", "archived", "wacz", "-o", "named.wacz", "--title", "Waders", "--operator", "Ann")
    with ZipFile(archived.folder / "named.wacz") as package:
        about = json.loads(package.read("datapackage.json"))
        pages = map(json.loads, package.read(wacz.PAGES).splitlines())
        first = gzip.decompress(package.read(about["resources"][0]["path"]))
    assert (about["title"], about["description"], about["operator"]) == ("Waders", "Kept for study", "Ann")
    assert b"\r\ntitle: Marsh birds\r\ndescription: Kept for study\r\n" in first
    assert [page["url"] for page in pages if page.get("seed")] == [f"{SITE}/"]
