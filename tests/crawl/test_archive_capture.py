"""What a crawl with archive=true captures of pages that have scripts."""

import gzip
import json
import re
from collections import Counter
from zipfile import ZipFile

import pytest
from harness import Reply, page, robots

from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.crawling.archive.holdings import Holdings
from tucuxi_scrapy.web.formats.references import css_references, module_specifiers

SITE = "http://a.test"
PROSE = "The heron waits in the reeds for a fish, and its nest is high in the trees. " * 20
APP = """
const add = (tag, src) => document.body.append(Object.assign(document.createElement(tag), { src }));
add("script", "/chunk-" + 1 + ".js");
new Worker("/wor" + "ker.js");
fetch("/index" + ".json");
fetch("/api", { method: "POST", body: "q=heron" });
fetch("/private/data").catch(() => {});
fetch("/api", { method: "DELETE" }).catch(() => {});
document.querySelector("p").append("Added by a script.");
new IntersectionObserver(([seen]) => seen.isIntersecting && add("img", "/la" + "zy.png")).observe(middle);
"""


def file(body, kind, **headers):
    return Reply(body, headers={"Content-Type": kind, **headers})


def script(code, **headers):
    return file(code, "text/javascript", **headers)


def repeated(web):
    asked = Counter((hit.method, hit.url) for hit in web.hits)
    return [request for request, times in asked.items() if times > 1]


def test_the_browser_finds_what_scripts_need_and_nothing_is_fetched_twice(tucuxi, web):
    gap = '<div style="height: 5000px"></div>'
    html = (
        f'<link rel=stylesheet href="/s.css"><p>{PROSE}</p><img src="http://cdn.test/a.png">'
        f'<a href="/2">2</a><a href="/3">3</a><a href="/4">4</a><iframe src="/frame"></iframe>'
        f'{gap}<div id=middle>.</div>{gap}<script src="/app.js"></script>'
    )
    needed = {
        f"{SITE}/app.js": script(APP),
        f"{SITE}/chunk-1.js": script(""),
        f"{SITE}/worker.js": script('importScripts("/stem" + "mer.js")'),
        f"{SITE}/stemmer.js": script(" "),
        f"{SITE}/index.json": file("[]", "application/json"),
        f"{SITE}/api": file("{}", "application/json"),
        f"{SITE}/s.css": file("@font-face{font-family:f;src:url(f.woff2)}p{font-family:f}", "text/css"),
        f"{SITE}/f.woff2": file("wOF2", "font/woff2"),
        f"{SITE}/lazy.png": file("lazy", "image/png"),
        f"{SITE}/frame": page(text="Framed"),
        "http://cdn.test/a.png": file("a", "image/png"),
    }
    pages = {f"{SITE}/{name}": Reply(f"<!doctype html><title>{name}</title>{html}") for name in ("", *"234")}
    web.pages = needed | pages | {f"{SITE}/robots.txt": robots("User-agent: *\nDisallow: /private")}
    tucuxi.crawl(f"{SITE}/", spider="plain", archive="true", max_pages=3)
    assert repeated(web) == []
    tucuxi.crawl(f"{SITE}/", spider="plain", max_pages=10)

    assert set(web.asked()) == {*needed, *pages}
    assert repeated(web) == []
    assert not any("Added by" in row["text"] for row in tucuxi.export("texts"))
    with Holdings(tucuxi.folder / "job") as holdings:
        for url, sent in pages.items():
            assert holdings.response(holdings.capture_of(url)).body == sent.body.encode()
            needs = holdings.needs_of(url)
            assert {need.url for need in needs if need.capture and need.request} == set(needed)
            assert {need.method: need.request.refusal for need in needs if not need.capture} == {
                "GET": "forbidden by robots.txt",
                "DELETE": "the browser sends no DELETE requests",
            }
            text, screenshot = holdings.seen(url)
            assert "Added by a script." in text
            assert screenshot.startswith(b"\xff\xd8")


def test_the_archive_changes_no_rendered_page(tucuxi, web):
    """Data may depend on the page that asks, and leave to read a module on the request's Origin."""
    app = 'app.innerHTML = await (await fetch("/current")).text()'
    module = '<script type=module src="http://cdn.test/app.js"></script>'
    shell = Reply(f'<main id="app"></main><noscript><img src="/still.png"></noscript>{module}')
    web.pages = {
        f"{SITE}/": page("/one", text=PROSE, head='<link rel=preload href="http://cdn.test/app.js">'),
        "http://cdn.test/app.js": lambda hit: script(
            app, **{"Access-Control-Allow-Origin": hit.headers.get("Origin", "null")}
        ),
        f"{SITE}/current": lambda hit: page("/two", text=f"For {hit.headers['Referer']}. {PROSE}"),
        f"{SITE}/still.png": file("a", "image/png"),
        **dict.fromkeys((f"{SITE}/one", f"{SITE}/two"), shell),
    }
    tucuxi.crawl(f"{SITE}/", spider="plain", archive="true")
    texts = {row["url"]: row["text"] for row in tucuxi.export("texts")}
    assert all(f"For {url}." in texts[url] for url in (f"{SITE}/one", f"{SITE}/two"))
    assert web.asked().count(f"{SITE}/still.png") == 1


def test_what_a_signed_in_page_posts_to_another_site_is_not_archived(tucuxi, web):
    post = 'fetch("http://stats.test/", {method: "POST", body: document.cookie})'
    web.pages = {f"{SITE}/": page(text=f"{PROSE}<script>{post}</script>"), "http://stats.test/": Reply("ok")}
    (tucuxi.folder / "cookies.txt").write_text("a.test\tFALSE\t/\tFALSE\t0\tsession\thunter2\n")
    tucuxi.crawl(f"{SITE}/", spider="plain", archive="true", cookies_file="cookies.txt")
    assert [hit.body for hit in web.hits if hit.method == "POST"] == [b"session=hunter2"]
    archived = b"".join(gzip.decompress(path.read_bytes()) for path in warc_files(tucuxi.folder / "job"))
    assert b"POST " in archived
    assert b"hunter2" not in archived
    assert "hunter2" not in tucuxi.run("export", "job", "cdxj", "-o", "-").stdout


@pytest.mark.parametrize("without", [{"render": "never"}, {"settings": {"TUCUXI_BROWSER": "/no/browser"}}])
def test_imports_and_lazy_images_are_followed_without_a_browser(tucuxi, web, without):
    head = """<script type=importmap>{"imports": {"lit": "/mapped.js", "lib/": "/vendor/"}}</script>
        <link rel=modulepreload href=early.js><script type=module src=js/main.js></script>
        <script type=module>import "lit"; import {a} from "lib/inline.js"</script>
        <style>p { background: image-set("1x.png" 1x, url(2x.png) 2x) }</style>"""
    lazy = """<img data-lazy-src=lazy.png data-lazy=true data-lazy-srcset="wide.png 2x">
        <span data-bg="url('bg.png')"></span><span data-bg="#fff"></span>"""
    empty = "mapped.js vendor/inline.js early.js later.js 1x.png 2x.png lazy.png wide.png bg.png"
    web.pages = {
        f"{SITE}/": page(text=PROSE + lazy, head=head),
        f"{SITE}/js/main.js": script('import a from "./a.js"; import "react"'),
        f"{SITE}/js/a.js": script('export * from "./main.js"; () => import("../later.js")'),
        **{f"{SITE}/{name}": script("") for name in empty.split()},
    }
    tucuxi.crawl(f"{SITE}/", spider="plain", archive="true", **without)
    assert sorted(web.asked()) == sorted(web.pages)
    assert tucuxi.failures() == {}


@pytest.mark.parametrize(
    ("code", "specifiers"),
    [
        ('import a,{b as c}from"./a";import*as d from"./b";export{e}from"./c"', ["./a", "./b", "./c"]),
        ("import {\n a,\n b } from './a'\nexport * as b from './b'\nimport './c'", ["./a", "./b", "./c"]),
        ('import(/* name: "x" */ "./a"); import(`./b`); import("./c", {})', ["./a", "./b", "./c"]),
        ('import("./" + name); import(`./${name}.js`); loader.import("./a"); reimport("./b")', []),
        ("""// import "./a"\n/* import "./b" */ s = "import './c'"; t = `import("./d")`""", []),
        ("""s.replace(/["']/g, ""); x = a / b; import("./a")""", ["./a"]),
    ],
)
def test_what_a_script_imports(code, specifiers):
    assert list(module_specifiers(code)) == specifiers


def test_an_image_sets_types_and_comments_name_no_files():
    css = """/* image-set("old.png" 1x) */ p { content: "x.png"; background:
        -webkit-image-set("a.avif" type("image/avif"), url("b.png") 2x, 'c(1).png' 3x) }"""
    assert sorted(css_references(css)) == ["a.avif", "b.png", "c(1).png"]


def test_what_a_script_gets_from_its_pages_url_does_not_stand_for_the_page(tucuxi, web):
    ask = 'fetch("/", {headers: {Accept: "application/json"}}).then(reply => reply.json())'
    shell = f"<title>Herons</title><main id=app></main><script>{ask}.then(text => app.append(text))</script>"
    data = file(json.dumps(PROSE), "application/json", Vary="Accept")
    web.pages = {f"{SITE}/": lambda hit: Reply(shell) if "html" in hit.headers["Accept"] else data}
    tucuxi.crawl(f"{SITE}/", spider="plain", archive="true")
    tucuxi.run("export", "job", "wacz", "-o", "site.wacz")
    tucuxi.crawl(None, spider="plain", warc="site.wacz", job="imported")
    with ZipFile(tucuxi.folder / "site.wacz") as package:
        listed = json.loads(package.read("pages/pages.jsonl").splitlines()[1])
        first = next(line for line in package.open("indexes/index.cdx") if line.startswith(b"test,a)/ "))
    [imported] = tucuxi.export("pages", "imported")
    found = (
        re.sub(r"\D", "", listed["ts"])[:17] == first.split()[1].decode(),
        (imported["title"], imported.get("rendered")),
        tucuxi.run("audit", "job", "--replay").stdout.splitlines()[1],
    )
    assert found == (True, ("Herons", True), "Whole in the archive: 1 of 1 page (100%).")
    with Holdings(tucuxi.folder / "job") as holdings:
        assert holdings.response(holdings.page_of(f"{SITE}/")).body == shell.encode()
