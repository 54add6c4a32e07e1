"""The browser does what a reader's would, keeps the crawler's manners, and stores no broken page."""

import gzip

from harness import Reply, redirect, robots
from test_rendering import PROSE, script, shell, text, texts

from tucuxi_scrapy.crawling.render.policy import is_shell
from tucuxi_scrapy.web.html.page import parse_html

A = "http://a.test/"
OPEN = {"Access-Control-Allow-Origin": "*"}
LOAD = """const load = (at) => fetch(at).then((r) => r.ok ? r.text() : Promise.reject())
    .then((html) => app.innerHTML = html, () => app.innerHTML = '<p>Etwas ist schiefgegangen.</p>');"""


def app(code, before="", **reply):
    return Reply(f'<title>App</title>{before}<main id="app"></main><script>{LOAD}{code}</script>', **reply)


def crawl(tucuxi, seeds=A, **arguments):
    return tucuxi.crawl(seeds, **{"spider": "plain", "follow": "false"} | arguments)


def cookies_sent(web, url):
    return set(next(hit for hit in web.hits if hit.url == url).headers.get("Cookie", "").split("; "))


def test_cookies_hold_within_a_page_and_its_redirects_are_followed(web, tucuxi):
    module = {"Content-Type": "text/javascript"}
    web.pages = {
        A: Reply(status=302, headers={"Location": "/app", "Set-Cookie": "door=1"}),
        f"{A}app": Reply(
            "<main id=app></main><script type=module src=/v1></script>", headers={"Set-Cookie": "page=2"}
        ),
        f"{A}v1": Reply(status=302, headers={"Location": "/v1.2/main.js", "Set-Cookie": "hop=3; HttpOnly"}),
        f"{A}v1.2/main.js": Reply(
            """import at from './at.js'; document.cookie = 'script=4'; await fetch('/start');
            await fetch('http://b.test/other', {credentials: 'include'}).catch(() => 0);
            app.innerHTML = await (await fetch(at, {method: 'POST', body: 'asked'})).text()""",
            headers=module,
        ),
        f"{A}v1.2/at.js": Reply("export default '/old'", headers=module),
        f"{A}start": Reply(headers={"Set-Cookie": "data=5"}),
        f"{A}old": redirect("/text", 307),
        f"{A}text": text("home"),
    }
    for job, has_jar in (("job", False), ("jar", True)):
        web.hits.clear()
        crawl(tucuxi, job=job, settings={"COOKIES_ENABLED": has_jar})
        assert cookies_sent(web, f"{A}text") == {"door=1", "page=2", "hop=3", "script=4", "data=5"}
        assert cookies_sent(web, "http://b.test/other") == {""}
        assert web.hits[-1].body == b"asked"
    assert "home" in texts(tucuxi)[f"{A}app"]


def test_scripts_read_the_users_cookies_but_no_token_is_archived(web, tucuxi):
    (tucuxi.folder / "cookies.txt").write_text(
        "a.test\tFALSE\t/\tFALSE\t0\tcsrf\tseen-secret\n#HttpOnly_a.test\tFALSE\t/\tFALSE\t0\tid\thidden-secret\n"
    )
    code = """fetch('/text', {headers: {'X-Odd-Name': document.cookie}})
        .then((r) => r.text()).then((html) => app.innerHTML = html)"""
    web.pages = {A: app(code, headers={"Set-Cookie": "new=fresh-secret"}), f"{A}text": text("home")}
    crawl(tucuxi, cookies_file="cookies.txt", archive="true")
    assert cookies_sent(web, f"{A}text") == {"csrf=seen-secret", "id=hidden-secret", "new=fresh-secret"}
    [read] = [hit.headers["X-Odd-Name"] for hit in web.hits if hit.url == f"{A}text"]
    assert set(read.split("; ")) == {"csrf=seen-secret", "new=fresh-secret"}
    archive = b"".join(
        gzip.decompress(path.read_bytes()) for path in tucuxi.folder.glob("job/warc/*.warc.gz")
    )
    assert b"GET http://a.test/text" in archive
    assert b"-secret" not in archive


def test_a_seeds_route_a_list_of_visible_rows_and_a_page_that_polls(web, tucuxi):
    rows = """app.style = 'height: 400px; overflow: auto';
        app.innerHTML = '<div id=all style="height: 4000px"></div>';
        (app.onscroll = () => { const first = Math.floor(app.scrollTop / 100);
            const shown = [0, 1, 2, 3, 4].map((n) => first + n).filter((n) => n < 40);
            all.innerHTML = `<div style="padding-top: ${first * 100}px">` +
                shown.map((n) => `<p style="height: 100px; margin: 0">Sack ${n}.</p>`).join('') })()"""
    polls = """load('/text'); let n = 0;
        setInterval(() => fetch('/news?' + Date.now()).then(() => clock.innerHTML = n++), 100)"""
    web.pages = {
        A: redirect("/app/"),
        f"{A}app/": app("load(location.hash.slice(1))"),
        f"{A}birds/owl": text("owl", "<a href=/app/more>more</a>"),
        f"{A}app/more": text("more"),
        "http://b.test/": app(rows),
        "http://c.test/": app(polls, "<p id=clock></p>"),
        "http://c.test/text": text("news"),
    }
    web.fallback = lambda hit: Reply(str(len(web.hits))) if "/news" in hit.url else None
    crawl(tucuxi, f"{A}#/birds/owl b.test c.test", follow="true")
    found = texts(tucuxi)
    assert "This is owl" in found[f"{A}app/#/birds/owl"]
    assert f"{A}app/more" in found
    assert found["http://b.test/"].split("\n\n") == [f"Sack {n}." for n in range(40)]
    assert "This is news" in found["http://c.test/"]
    assert len(web.asked("c.test")) < 25


def test_crawl_delay_holds_for_a_pages_requests_and_costs_it_no_time(web, tucuxi):
    code = "Promise.all([1, 2, 3, 4, 5].map((n) => fetch('/part' + n))).then(() => load('/text'))"
    web.pages = {
        f"{A}robots.txt": robots("User-agent: *\nCrawl-delay: 0.5"),
        A: app(code),
        f"{A}text": text("home"),
    }
    web.pages[f"{A}next"] = text("next")
    web.fallback = lambda hit: Reply(hit.url)
    crawl(tucuxi, f"{A} {A}next", settings={"TUCUXI_RENDER_TIMEOUT": 2})
    assert "home" in texts(tucuxi)[A]
    assert len(web.asked()) == 8
    assert min(web.gaps("a.test")) > 0.45


def test_another_hosts_retry_after_holds_for_later_pages_and_runs(web, tucuxi):
    asking = "for (let n = 0; n < 30; n++) fetch('http://data.test/' + n);"
    web.pages = {
        A: app(f"{asking} load('/text')"),
        f"{A}text": text("home"),
        f"{A}b": app("load('http://data.test/b')"),
    }
    web.fallback = lambda hit: (
        None if "robots" in hit.url else Reply(status=429, headers={"Retry-After": "3600"})
    )
    crawl(tucuxi)
    assert 1 <= (asked := len(web.asked("data.test"))) <= 4
    crawl(tucuxi, f"{A} {A}b")
    assert len(web.asked("data.test")) == asked
    assert tucuxi.urls() == [A]
    assert tucuxi.failures()[f"{A}b"].endswith("its host asked for a rest")


def test_a_pipelines_files_wait_as_their_host_asks(web, tucuxi):
    (tucuxi.folder / "spider.py").write_text(
        "import scrapy\n"
        "class Files(scrapy.Spider):\n"
        f"    name, start_urls = 'files', ['{A}']\n"
        "    custom_settings = {'ITEM_PIPELINES': {'scrapy.pipelines.files.FilesPipeline': 1}}\n"
        "    def parse(self, response):\n"
        "        yield {'file_urls': [f'http://b.test/{n}.txt' for n in range(4)]}\n"
    )
    web.pages = {A: text("home"), "http://b.test/robots.txt": robots("User-agent: *\nCrawl-delay: 0.2")}
    web.fallback = lambda hit: (
        Reply(status=429, headers={"Retry-After": "1"}) if web.asked("b.test") == [hit.url] else Reply("file")
    )
    tucuxi.run("runspider", "spider.py", "-s", "FILES_STORE=files", "-s", "DOWNLOAD_DELAY=0")
    assert len(list(tucuxi.folder.glob("files/full/*"))) == 4
    assert min(gaps := web.gaps("b.test")) > 0.18
    assert gaps[1] > 0.95


def test_a_page_whose_data_fails_is_retried_and_never_replaces_the_good_one(web, tucuxi):
    intro = f"<p>{PROSE}</p>"
    web.pages = {
        A: app("load('http://api.test/text')"),
        "http://api.test/text": [
            Reply(status=500, headers=OPEN),
            Reply(text("home").body, headers=OPEN),
            Reply(status=0),
        ],
        "http://b.test/": app("load('/text')", intro),
        "http://b.test/text": [text("list"), Reply(status=503)],
        "http://c.test/": app("load('/text')", intro),
        "http://c.test/text": Reply(status=502),
    }
    crawl(tucuxi, f"{A} b.test c.test", settings={"RETRY_TIMES": 1})
    assert tucuxi.failures()["http://c.test/"].endswith("c.test/text: HTTP 502 Bad Gateway")
    good = texts(tucuxi)
    assert len(good) == 2
    assert "This is home" in good[A]
    assert "This is list" in good["http://b.test/"]
    del web.pages["http://c.test/"]
    crawl(tucuxi, f"{A} b.test", refresh="all", settings={"RETRY_TIMES": 0}, status=1)
    assert texts(tucuxi) == good


def test_a_failed_optional_request_is_no_failure(web, tucuxi):
    widget = "fetch('/comments').then((r) => r.ok || (side.innerText = 'No comments today'));"
    web.pages = {
        A: app("fetch('/track'); load('/text')"),
        f"{A}text": Reply("<p>The ferry leaves at nine, if the tide allows it.</p>"),
        "http://b.test/": app(f"{widget} load('/text')", "<p id=side></p>"),
        "http://b.test/text": text("home"),
    }
    web.fallback = lambda hit: None if "robots" in hit.url else Reply(status=500)
    crawl(tucuxi, f"{A} b.test")
    assert tucuxi.urls() == [A, "http://b.test/"]
    assert len(web.asked()) == 6


def test_failed_renderings_do_not_turn_rendering_off(web, tucuxi):
    broken = Reply("<main></main><script>document.write('<p>.</p>'); fetch('/none')</script>")
    web.pages = {f"{A}{n}": broken for n in range(2)} | {
        f"{A}good": shell(),
        f"{A}app.js": script("show('/text')"),
    }
    web.pages |= {f"{A}text": text("home"), f"{A}none": Reply(status=500)}
    patch = """from tucuxi_scrapy.crawling.render import policy, tab
from tucuxi_scrapy.cli import main
policy._TRIES[policy.ScriptDependence.SHELL], tab._QUIET_LOOKS_IF_UNBUILT = 2, 5
main()"""
    words = tucuxi.crawl_words(f"{A}0 {A}1 {A}good", spider="plain", settings={"RETRY_TIMES": 0})
    tucuxi.run_patched(patch, *words)
    assert list(found := texts(tucuxi)) == [f"{A}good"]
    assert "home" in found[f"{A}good"]


def test_memory_outside_the_heap_is_limited_too(web, tucuxi):
    web.pages = {A: app("kept = Array.from({length: 20}, () => new Uint8Array(1e8).fill(1)); load('/text')")}
    assert "too much memory" in crawl(tucuxi, status=1).stderr
    assert f"{A}text" not in web.asked()


def test_national_counts_the_pages_that_needed_scripts(web, tucuxi):
    web.pages = {A: shell("<a href=/b>b</a>"), f"{A}b": text("bee", "<script src=/count.js></script>")}
    assert "1 page needed scripts" in tucuxi.crawl(A, spider="national").stderr
    assert not tucuxi.export("pages")[0].get("rendered")
    assert not is_shell(parse_html(A, "<main></main>"))


def test_without_playwright_the_crawl_goes_on_and_says_what_to_install(web, tucuxi):
    web.pages = {A: shell("<a href=/b>b</a>"), f"{A}b": text("bee")}
    patch = "import sys; sys.modules['playwright'] = None\nfrom tucuxi_scrapy.cli import main\nmain()"
    done = tucuxi.run_patched(patch, *tucuxi.crawl_words(A, spider="plain"))
    assert "1 page needed scripts; install Playwright" in done.stderr
    assert tucuxi.urls() == [f"{A}b"]
