"""Pages that scripts build, in the machine's Chromium."""

import json
import signal

import psutil
from harness import Reply, Web, page, redirect, robots, wait_until

from tucuxi_scrapy.crawling.render.policy import ScriptDependence, appearance_of
from tucuxi_scrapy.web.html.page import parse_html

PROSE = "The heron waits in the reeds for a fish, and its nest is high in the trees. " * 6
SHOW = "const show = async (at) => app.innerHTML = await (await fetch(at)).text();"


def script(code):
    return Reply(SHOW + code, headers={"Content-Type": "text/javascript"})


def shell(more=""):
    return Reply(f'<title>App</title><main id="app"></main>{more}<script src="/app.js"></script>')


def text(word, more=""):
    return Reply(f"<p>This is {word}. {PROSE}</p>{more}")


def texts(tucuxi):
    return {row["url"]: row["text"] for row in tucuxi.export("texts")}


def test_only_a_page_with_scripts_and_little_else_is_a_shell():
    def finish(html):
        return appearance_of(parse_html("http://a.test/", html)).dependence

    assert (
        finish('<div id="root"></div><script type="application/ld+json">{}</script>')
        is ScriptDependence.NO_SCRIPTS
    )
    dated = f"<p>{PROSE * 3}</p><script>document.write(year)</script>"
    assert finish(dated) is ScriptDependence.FINISHED
    assert finish(dated.replace("year", f"'{PROSE}'")) is ScriptDependence.DOUBTFUL
    assert finish(f"<p>{PROSE}</p><script>count()</script>") is ScriptDependence.FINISHED
    assert (
        finish(f"<p>{PROSE}</p><button>Load more</button><script src=a.js></script>")
        is ScriptDependence.DOUBTFUL
    )
    assert (
        finish('<nav><a href="/a">A</a></nav><div id="root"></div><script src=a.js></script>')
        is ScriptDependence.SHELL
    )


def test_routes_shadow_roots_and_longer_lists_are_read_and_static_pages_cost_nothing(web, tucuxi):
    links = '<a href="/b">b</a> <a href="#/c">c</a> <a href="/old">old</a> <a href=/docs/a>s</a>'
    links += '<h2 id=eggs><a href="#/?id=eggs">Eggs</a></h2> <a href=/older>older</a>'
    web.pages = {
        **dict.fromkeys(("http://a.test/", "http://a.test/b"), shell()),
        "http://a.test/app.js": script(
            "show('/api/' + (location.hash.slice(2) || location.pathname.slice(1)))"
        ),
        "http://a.test/api/": text("home", links),
        "http://a.test/api/b": redirect("/api/bb"),
        "http://a.test/api/bb": text("bee"),
        "http://a.test/api/c": text("sea"),
        "http://a.test/older": Reply("<main></main><script>history.replaceState(0, '', '/b')</script>"),
        "http://a.test/old": Reply("<script>location.replace('/list')</script>"),
        "http://a.test/list": Reply(
            """<div id=host></div><button onclick="fetch('/buy')">Show more like this</button>
            <button id=more>Load more</button>
            <script>const root = host.attachShadow({mode: 'open'}); let n = 0;
            more.onclick = () => n < 2 && (root.innerHTML += `<p>item${++n}</p>`)</script>"""
        ),
        "http://a.test/docs/a": Reply(f"<p>{PROSE}</p><script src=/counter.js></script>"),
    }
    tucuxi.crawl("a.test")
    found = texts(tucuxi)
    assert len(found) == 5
    for path, word in {"": "home", "b": "bee", "#/c": "sea", "list": "item1\n\nitem2"}.items():
        assert word in found[f"http://a.test/{path}"]
    assert [row["url"] for row in tucuxi.export("pages") if not row["rendered"]] == ["http://a.test/docs/a"]
    assert web.asked().count("http://a.test/app.js") == 1
    assert {"http://a.test/buy", "http://a.test/counter.js"}.isdisjoint(web.asked())
    assert len({hit.headers["User-Agent"] for hit in web.hits}) == 1


def test_the_browser_has_no_way_round_the_crawlers_manners(web, tucuxi):
    with Web() as inside:
        code = f"""
            for (const at of ['/closed', '/hop', '{inside.origin}/fetch', 'http://b.test/x']) fetch(at);
            fetch('/delete', {{method: 'DELETE'}}).catch(() => 0); navigator.sendBeacon('/beacon');
            new WebSocket('{inside.origin.replace("http", "ws")}/socket'); open('/popup'); f.submit();
            new Worker(URL.createObjectURL(new Blob(["fetch('{inside.origin}/worker')"]))); show('/text')"""
        markup = (
            f'<form id=f action=/form></form><img src=/i.png><link rel=preconnect href="{inside.origin}">'
        )
        web.pages = {
            "http://a.test/robots.txt": robots("User-agent: *\nDisallow: /closed"),
            "http://b.test/robots.txt": robots("User-agent: *\nDisallow: /"),
            "http://a.test/": shell(f'{markup}<iframe src="{inside.origin}/frame"></iframe>'),
            "http://a.test/app.js": script(code),
            "http://a.test/hop": redirect("/closed"),
            "http://a.test/text": text("home"),
        }
        tucuxi.crawl("a.test", follow="false")
        assert not inside.hits
    assert sorted(web.asked()) == [f"http://a.test/{path}" for path in ("", "app.js", "hop", "text")]


def test_without_a_browser_a_shell_waits_for_the_next_run(web, tucuxi):
    web.pages = {
        "http://a.test/": shell('<nav><a href="/about">About</a></nav>'),
        "http://a.test/about": page(),
        "http://a.test/app.js": script("show('/text')"),
        "http://a.test/text": [Reply(status=503), text("home")],
    }
    assert "apt install chromium" in tucuxi.crawl("a.test", settings={"TUCUXI_BROWSER": "none"}).stderr
    assert tucuxi.urls() == ["http://a.test/about"]
    assert tucuxi.failures()["http://a.test/"].startswith("needs a browser")
    tucuxi.crawl("a.test", settings={"TUCUXI_BROWSER": ""})
    assert "home" in texts(tucuxi)["http://a.test/"]


def test_a_shell_whose_script_is_forbidden_is_no_page(web, tucuxi):
    web.pages = {
        "http://a.test/robots.txt": robots("User-agent: *\nDisallow: /app"),
        "http://a.test/": shell(),
    }
    assert "app.js: forbidden by robots.txt" in tucuxi.crawl("a.test", status=1).stderr


def test_a_wrapper_is_learned_from_rendered_pages_and_reads_them(web, tucuxi):
    records = {f"http://a.test/#/p/{n}": {"name": f"Tool {n}", "price": f"£{n}.50"} for n in (1, 2, 3)}
    web.pages = {"http://a.test/": shell(), "http://a.test/app.js": script("show(location.hash.slice(1))")}
    web.pages |= {
        url.replace("/#", ""): Reply("<h1>{name}</h1><p>Price: {price}".format(**r))
        for url, r in records.items()
    }
    marks = [json.dumps({"url": url, "records": [record]}) for url, record in records.items()]
    (tucuxi.folder / "marks.jsonl").write_text("\n".join(marks[:2]))
    tucuxi.run("learn", "marks.jsonl", "-o", "tools.json", "-s", "DOWNLOAD_DELAY=0")
    web.pages["http://a.test/"] = shell('<nav><a href="#/p/3">Tools</a></nav>')
    tucuxi.crawl("a.test", spider="wrapper", wrapper="tools.json")
    assert [row["price"] for row in tucuxi.export("records")] == ["£3.50"]


def test_a_killed_browser_costs_a_retry_and_none_outlives_a_killed_crawl(web, tucuxi):
    web.pages = {
        "http://a.test/": shell(),
        "http://a.test/app.js": script("show('/text').then(() => { for (;;); })"),
        "http://a.test/text": text("home"),
    }
    crawl = tucuxi.start_crawl("a.test")
    wait_until(lambda: "http://a.test/text" in web.asked())
    for child in psutil.Process(crawl.pid).children(recursive=True):
        if "chrom" in child.name() and "chrom" not in child.parent().name():
            child.kill()
            break
    wait_until(lambda: web.asked().count("http://a.test/text") == 2)
    children = psutil.Process(crawl.pid).children(recursive=True)
    crawl.send_signal(signal.SIGKILL)

    def has_ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, children)))


def test_a_browser_runs_on_an_archive(web, tucuxi):
    web.pages = {"http://a.test/": shell(), "http://a.test/app.js": script("show('/data.json')")}
    web.pages["http://a.test/data.json"] = text("home")
    tucuxi.crawl("a.test", archive="true")
    web.hits.clear()
    tucuxi.crawl(None, spider="plain", warc="job/warc", job="again", render="auto")
    assert (
        "This is home."
        in {row["url"]: row["text"] for row in tucuxi.export("texts", "again")}["http://a.test/"]
    )
    assert web.hits == []


def test_a_pages_scripts_stop_asking_a_host_that_wants_a_rest(web, tucuxi):
    asking = "(async () => { for (let n = 0; n < 30; n++) await fetch('/api/' + n).catch(() => 0) })()"
    web.pages = {"http://a.test/": Reply(f"<p>{PROSE}</p><script>{asking}</script>")}
    web.fallback = lambda hit: Reply(status=429, headers={"Retry-After": "9"}) if "/api/" in hit.url else None
    tucuxi.crawl("a.test", render="always")
    assert web.asked() == ["http://a.test/", "http://a.test/api/0"]


def test_a_page_whose_scripts_only_unfold_its_text_is_no_shell():
    html = "<noscript>Turn on JavaScript.</noscript><script src=a.js></script><div hidden>{}</div>"
    found = [
        appearance_of(parse_html("http://a.test/", html.format("Owls. " * n))).dependence for n in (1, 1000)
    ]
    assert found == [ScriptDependence.SHELL, ScriptDependence.DOUBTFUL]
