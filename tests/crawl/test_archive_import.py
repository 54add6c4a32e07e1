"""Jobs that are made from WARC files."""

import gzip
import json
import re
import socket
import zipfile

import brotli
import pytest
from foreign_records import EARLY, LATE, LATEST, A, chunked, head, html, packed, record, response
from harness import Reply, Tucuxi, Web, page, redirect, wait_until

from tucuxi_scrapy.crawling.archive.reading import Gap, scan
from tucuxi_scrapy.crawling.archive.records import digest
from tucuxi_scrapy.crawling.archive.sources import find_warc_files
from tucuxi_scrapy.crawling.startup.arguments import FocusedArguments, NationalArguments
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.steering import refresh_command
from tucuxi_scrapy.operations.why import History


def pages_of(folder):
    with Jobs([folder]) as jobs:
        return {row["url"]: row for row in jobs.pages()}


ZIPPED = chunked(gzip.compress(html("Zipped")))
CODINGS = "Content-Encoding: gzip", "Transfer-Encoding: chunked"
REVISIT = {"Payload_Digest": digest(ZIPPED), "Truncated": "length"}
FIRST = [
    record("warcinfo", "", b"software: Heritrix"),
    record("response", "dns:a.test", b"20190301100000\na.test. 60 IN A 192.0.2.1"),
    record("response", f"{A}/robots.txt", head(kind="text/plain") + b"User-agent: *\nDisallow: /"),
    response(f"{A}/", "Home", EARLY, "/zipped", "/never-captured"),
    record("request", f"{A}/", b"GET / HTTP/1.1\r\n\r\n"),
    record("metadata", f"{A}/", b"outlink: http://a.test/zipped"),
    response(f"{A}/news", "Late news", LATE),
    record("response", f"{A}/zipped", head(200, *CODINGS) + ZIPPED, Payload_Digest=digest(ZIPPED)),
    record("response", f"{A}/br", head(200, "Content-Encoding: br") + brotli.compress(html("Brotli"))),
    record("response", f"{A}/cc", head(200, *(f"X-Crawler-{c}" for c in CODINGS)) + html("Decoded")),
    record("response", f"{A}/old-cc", head(200, *CODINGS) + html("Decoded too")),
    response(f"{A}/long", "Long", Truncated="length"),
    response(f"{A}/cut", "Cut", LATE, Truncated="length"),
    response(f"<{A}/wget>", "Wget"),
    response("http://127.0.0.1:9/home", "Private"),
    record("response", "http://127.0.0.1:9/", head(302, "Location: /home")),
    response(f"{A}/a/b/a/b/a/b/a/b/a/b/a/b", "Like a trap"),
    record("response", f"{A}/hidden", head() + html("No", head='<meta name="robots" content="noindex">')),
    record("response", f"{A}/logo", head(kind="image/png") + b"\x89PNG"),
    record("response", f"{A}/style", head(kind="text/css") + b"p {}"),
    record("response", f"{A}/app.js", head(kind="text/plain") + b"go()"),
    record("response", f"{A}/favicon.ico", head(404)),
    record("response", f"{A}/missing", head(404)),
    record("response", f"{A}/away", head(301, "Location: http://b.test/")),
]
SECOND = [
    response(f"{A}/news", "Early news"),
    record("revisit", f"{A}/copy", head(), LATE, **REVISIT),
    record("revisit", f"{A}/br", head(304), LATE),
    record("revisit", f"{A}/orphan", head(), LATE, Payload_Digest="sha1:ELSEWHERE"),
    record("response", f"{A}/cc", head(503, "Retry-After: 3600"), LATE),
    response(f"{A}/wget", "Posted", LATE, Record_ID="<urn:post>"),
    record("request", f"{A}/wget", b"POST /wget HTTP/1.1\r\n\r\n", LATE, Concurrent_To="<urn:post>"),
]
LATER = [
    response(f"{A}/news", "Latest news", LATEST),
    response(f"{A}/missing", "Found", LATEST),
    record("response", f"{A}/long", head(410), LATEST),
    response(f"{A}/", "Older home", "2001-01-01T00:00:00Z"),
    response("http://b.test/", "Target"),
    response(f"{A}/cut", "Whole"),
    response(f"{A}/wget", "Truncated", LATEST, Truncated="length"),
    response(f"{A}/original", "Original", Payload_Digest="sha1:ELSEWHERE"),
]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """What one job holds after an import, after more files, and after a refresh."""
    folder, states = tmp_path_factory.mktemp("import"), []
    (folder / "in").mkdir()
    (folder / "in/1.warc.gz").write_bytes(packed(*FIRST))
    (folder / "in/2.warc").write_bytes(b"".join(SECOND) + response(f"{A}/torn", "Torn")[:-30])
    (folder / "in/3.warc.gz").touch()
    with zipfile.ZipFile(folder / "later.wacz", "w") as wacz:
        wacz.writestr("archive/data.warc.gz", packed(*LATER))
        wacz.writestr("datapackage.json", "{}")
    with Web() as web:
        tucuxi = Tucuxi(folder, web)
        web.pages[f"{A}/news"] = page(title="Live news")
        for arguments in ({"warc": "in"}, {"warc": "*.wacz"}, {"refresh": "all"}):
            delay = {"DOWNLOAD_DELAY": 600} if "warc" in arguments else {}
            log = tucuxi.crawl(None, settings=delay, **arguments).stderr
            with Jobs([folder / "job"]) as jobs:
                edges = {(row["source"], row["target"]) for row in jobs.edges()}
                target = jobs.jobs[0].redirect_target("http://127.0.0.1:9/")
            state = {"pages": pages_of(folder / "job"), "failures": tucuxi.failures(), "edges": edges}
            states.append(state | {"log": log, "asked": web.asked(robots=True), "target": target})
    return states


def titles(state):
    return {url.removeprefix(A): row["title"] for url, row in state["pages"].items()}


def test_each_url_gives_its_latest_page_and_nothing_is_fetched(runs):
    assert titles(runs[0]) == {
        "/": "Home",
        "/news": "Late news",
        "/zipped": "Zipped",
        "/copy": "Zipped",
        "/br": "Brotli",
        "/cc": "Decoded",
        "/old-cc": "Decoded too",
        "/long": "Long",
        "/cut": "Cut",
        "/wget": "Wget",
        "http://127.0.0.1:9/home": "Private",
        "/a/b/a/b/a/b/a/b/a/b/a/b": "Like a trap",
    }
    assert runs[1]["asked"] == []


def test_pages_have_scores_edges_and_the_dates_of_their_records(runs):
    pages = runs[0]["pages"]
    assert pages[f"{A}/"]["fetched_at"] == "2019-03-01T10:00:00+00:00"
    assert pages[f"{A}/br"]["fetched_at"] == pages[f"{A}/copy"]["fetched_at"] == "2021-06-01T12:30:00+00:00"
    assert all(row["score"] > 0 for row in pages.values())
    assert {url for url, row in pages.items() if row.get("truncated")} == {f"{A}/long", f"{A}/cut"}
    assert runs[0]["edges"] == {(f"{A}/", f"{A}/zipped"), (f"{A}/", f"{A}/never-captured")}


def test_what_gave_no_page_is_accounted_for(runs):
    kinds = {url.rpartition("/")[2] or url: why.split(":")[0] for url, why in runs[0]["failures"].items()}
    assert kinds == {
        "missing": "HTTP 404 Not Found",
        "orphan": "not in the archive",
        "http://b.test/": "redirected to, but not captured by the crawl that made the archive",
        "2.warc": "damaged WARC file",
        "3.warc.gz": "skipped file",
    }
    assert runs[0]["target"] == "http://127.0.0.1:9/home"
    assert "2.warc is damaged or cut short" in runs[0]["log"]
    assert re.search(r"^Skipped: \S+3.warc.gz is empty", runs[0]["log"], re.MULTILINE)


def test_more_files_add_replace_and_complete_pages(runs):
    expected = titles(runs[0]) | {"/news": "Latest news", "/missing": "Found", "http://b.test/": "Target"}
    expected["/cut"] = "Whole"
    del expected["/long"]
    assert titles(runs[1]) == expected | {"/original": "Original", "/orphan": "Original"}
    assert [url for url in runs[1]["failures"] if url.startswith("http")] == [f"{A}/long"]


def test_a_refresh_goes_to_the_web_but_not_to_the_archives_private_hosts(runs):
    assert titles(runs[2])["/news"] == "Live news"
    assert f"{A}/robots.txt" in runs[2]["asked"]
    assert not [url for url in runs[2]["asked"] if "127.0.0.1" in url]


def test_a_killed_import_resumes_within_its_scope_and_limit(tucuxi):
    records = (response(f"http://{'ab'[n % 2]}.test/{n}", f"Page {n}") for n in range(700))
    (tucuxi.folder / "many.warc.gz").write_bytes(packed(*records))
    arguments = {"spider": "national", "contact": None, "warc": "many.warc.gz", "scope": "a.test"}
    process = tucuxi.start_crawl(None, max_pages=340, **arguments)

    def has_pages():
        try:
            with Job(tucuxi.folder / "job") as job:
                return job.count_pages()
        except InputError:
            return False

    wait_until(has_pages)
    process.kill()
    process.communicate()
    tucuxi.crawl(None, max_pages=340, **arguments)
    assert tucuxi.urls() == sorted(f"{A}/{n}" for n in range(0, 680, 2))
    with Job(tucuxi.folder / "job") as job:
        assert "warc=many.warc.gz" not in refresh_command(job, "job")


def test_a_crawls_own_archive_gives_the_same_pages_and_edges(web, tucuxi):
    web.pages |= {f"{A}/": page("/one", "/two", "/moved", "/lost"), f"{A}/moved": redirect("/three")}
    web.pages |= {f"{A}/{name}": page("/", title="The same") for name in ("one", "two", "three")}
    tucuxi.crawl(f"{A}/", spider="plain", job="live", archive=True)
    tucuxi.crawl(None, "-o", "feed.jsonl", spider="plain", warc="live/warc")
    feed = map(json.loads, (tucuxi.folder / "feed.jsonl").read_text().splitlines())
    assert sorted(row["url"] for row in feed) == tucuxi.urls() == tucuxi.urls("live")
    assert tucuxi.failures() == tucuxi.failures("live")
    with Jobs([tucuxi.folder / "live"]) as live, Jobs([tucuxi.folder / "job"]) as made:
        assert sorted(map(str, made.edges())) == sorted(map(str, live.edges()))
    words = tucuxi.crawl_words(None, spider="plain", job="live", warc="live/warc")
    assert "was crawled from the web" in tucuxi.refusal(*words)


PROSE = "The heron waits in the reeds for a fish, and its nest is high in the trees. " * 6
APP = """
const text = async (...request) => (await fetch(...request)).text();
const name = location.pathname, form = new FormData();
form.set("name", name);
app.innerHTML = [
    (await import("/chunk.js")).default,
    JSON.parse(await text("/data.json?_=" + Date.now())).text,
    await text("/fragment"),
    await text("/", {method: "POST", body: name}),
    await text("/form", {method: "POST", body: form}),
    (await fetch("/notes.txt")).status,
].map(part => `<p>${part}</p>`).join("") + '<a href="/two">2</a> <a href="/notes.txt">Notes</a>';
"""
SHELL = Reply('<title>App</title><main id="app"></main><script type="module" src="/app.js"></script>')


def typed(body, kind):
    return Reply(body, headers={"Content-Type": kind})


def test_a_site_that_scripts_build_gives_the_live_crawls_pages(web, tucuxi):
    web.pages |= {
        f"{A}/": lambda hit: Reply(f"Posted from {hit.body.decode()}.") if hit.body else SHELL,
        f"{A}/two": SHELL,
        f"{A}/form": lambda hit: Reply(f"The form of page {2 if b'/two' in hit.body else 1}."),
        f"{A}/app.js": typed(APP, "text/javascript"),
        f"{A}/chunk.js": typed(f"export default '{PROSE}'", "text/javascript"),
        f"{A}/fragment": Reply("<b>A fragment.</b>"),
        f"{A}/notes.txt": typed(f"Notes. {PROSE}", "text/plain"),
    }
    web.fallback = lambda hit: "data.json" in hit.url and typed('{"text": "Data."}', "application/json")
    tucuxi.crawl(f"{A}/", spider="plain", job="live", archive=True)
    web.hits.clear()
    tucuxi.crawl(None, spider="plain", warc="live/warc")
    live, made = ({r["url"]: r["text"] for r in tucuxi.export("texts", job)} for job in ("live", "job"))
    assert made == live
    assert tucuxi.urls() == [f"{A}/", f"{A}/notes.txt", f"{A}/two"]
    for words in ("heron", "Data.", "A fragment.", "Posted from /two.", "The form of page 2."):
        assert words in made[f"{A}/two"]
    assert (tucuxi.failures(), web.hits) == ({}, [])


def test_a_browsers_archive_gives_its_pages_alone_and_no_script_reaches_the_network(tucuxi):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        site = f"http://127.0.0.1:{listener.getsockname()[1]}"
        shell = f"""<title>App</title><link rel=preconnect href={site}><main id=app></main>
            <iframe src="http://b.test/frame"></iframe><iframe src=/lost></iframe><img src=/lost.png><script>
            new WebSocket("ws://" + location.host); new EventSource("/events"); new Worker("/worker.js");
            navigator.sendBeacon("/beacon", "x"); fetch("/lost.json"); fetch("/moved");
            fetch("/part").then(r => r.text()).then(text => app.innerHTML = text)</script>"""
        listed = [f"{site}/", f"{site}/part", f"{site}/moved", "http://b.test/frame"]
        records = [
            record("response", f"{site}/", head() + shell.encode()),
            record("response", f"{site}/part", head() + f"<p>{PROSE}</p>".encode()),
            record("response", f"{site}/moved", head(302, "Location: /elsewhere")),
            response("http://b.test/frame", "Frame"),
            record(
                "resource", f"urn:pageinfo:{site}/", json.dumps({"urls": {u: {} for u in listed}}).encode()
            ),
            *(record("resource", f"urn:{kind}:{site}/", b"Seen") for kind in ("text", "view", "thumbnail")),
        ]
        (tucuxi.folder / "a.warc.gz").write_bytes(packed(*records))
        tucuxi.env |= {"http_proxy": "", "https_proxy": ""}
        tucuxi.crawl(None, spider="plain", warc="a.warc.gz", render="always")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert [(row["url"], row["text"]) for row in tucuxi.export("texts")] == [(f"{site}/", PROSE.strip())]


@pytest.mark.parametrize("pack", [gzip.compress, bytes])
def test_the_records_after_damage_are_read(tmp_path, pack):
    first, second, third = (pack(response(f"{A}/{n}", "x" * 500)) for n in range(3))
    (path := tmp_path / "a.warc").write_bytes(first + second[:-60] + third + b"junk" * 9 + first)
    with path.open("rb") as file:
        found = [r if isinstance(r, Gap) else r.url() for _, r in scan(file, 0, path.stat().st_size)]
    assert found == [f"{A}/0", Gap.DAMAGE, f"{A}/2", Gap.DAMAGE, f"{A}/0"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"<html>Access denied</html>", "is not a WARC file"),
        (gzip.compress(b"a,b\n"), "is not a WARC file"),
        (packed(FIRST[3])[:-20], "cut short in its first record"),
        (packed(FIRST[0], record("conversion", A, b"text")), "is a WET file"),
        (
            packed(FIRST[0], FIRST[5].replace(b"Content-", b"Content-Type: application/json\r\nContent-")),
            "WAT",
        ),
        (b"PK\x03\x04 and no more", "damaged WACZ"),
    ],
    ids=range(7),
)
def test_a_file_of_no_use_is_refused(tmp_path, content, words):
    (path := tmp_path / "my file.warc.gz").write_bytes(content)
    with pytest.raises(InputError, match=words):
        find_warc_files(str(path))


def test_files_are_named_one_by_one_by_folder_or_by_pattern(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.warc", "b.warc"):
        (tmp_path / name).write_bytes(FIRST[3])
    for argument in ("a.warc b.warc", "a.warc,b.warc", ".", "*.warc a.warc"):
        assert [file.path.name for file in find_warc_files(argument).sources] == ["a.warc", "b.warc"]
    with pytest.raises(InputError, match=r"no WARC file at 'c\.warc'"):
        find_warc_files("a.warc c.warc")


@pytest.mark.parametrize("live", [{"archive": True}, {"refresh": 5}, {"patience": 9}])
def test_arguments_that_need_the_web_are_refused(live):
    with pytest.raises(InputError, match=f"nothing is fetched, so {next(iter(live))}"):
        FocusedArguments.check({"warc": "a.warc", "thesaurus": "bird"} | live)


def test_an_archive_needs_no_contact_and_has_no_default_limit():
    assert NationalArguments.check({"warc": "a.warc"}).contact is None
    assert FocusedArguments.check({"warc": "a.warc", "thesaurus": "bird"}).page_limit is None


def test_a_refresh_follows_links_within_the_folders_of_the_archived_pages(web, tucuxi):
    private, cdn = f"{web.origin}/docs/", "http://cdn.test/"
    records = [
        response(f"{A}/docs/home", "Home"),
        response(private, "Private"),
        record("response", f"{cdn}a.css", head(kind="text/css") + b"p {}"),
        record("response", f"{cdn}feed", head(kind="application/json") + b"[]"),
    ]
    (tucuxi.folder / "a.warc.gz").write_bytes(packed(*records))
    tucuxi.crawl(None, spider="plain", warc="a.warc.gz")
    web.fallback = lambda hit: None if "robots" in hit.url else page(text=f"The bird at {hit.url}")
    web.pages[f"{A}/docs/home"] = page("new", "/shop", f"{cdn}about", f"{private}new")
    web.pages[f"{cdn}feed"] = Reply("[]", headers={"Content-Type": "application/json"})
    web.pages[f"{A}/docs/new"] = page("deep/newer")
    assert "Refreshed job: 2 new," in tucuxi.crawl(None, spider="plain", refresh="all").stderr
    assert set(web.asked()) - {f"{cdn}feed"} == {f"{A}/docs/{name}" for name in ("home", "new", "deep/newer")}
    with Jobs([tucuxi.folder / "job"]) as jobs:
        scope_of = History(jobs).scope
        assert scope_of(f"{A}/docs/home") == "in, accepted by the rule for a.test/docs/"
        assert all(scope_of(url).startswith("in") for url in web.asked())
        assert scope_of(f"{A}/shop") == scope_of(f"{cdn}about") == "out, under no accepted prefix"
