"""What an archive lacks: by its records, by a replay, and after fetching it."""

import json
import shutil
from pathlib import Path

import pytest
from harness import Reply, Tucuxi, Web, page, redirect, robots, wait_until
from warcio.archiveiterator import ArchiveIterator

import tucuxi_scrapy
from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations.views import audit

A = "http://a.test/"
PROSE = "The heron waits in the reeds for a fish to pass. " * 30


def file(body, media_type, **reply):
    return Reply(body, headers={"Content-Type": media_type}, **reply)


def image(colour="red"):
    return file(f'<svg xmlns="http://www.w3.org/2000/svg" style="background: {colour}"/>', "image/svg+xml")


def rows(tucuxi, *words):
    tucuxi.run("audit", *words, "-o", "audit.jsonl")
    found = map(json.loads, (tucuxi.folder / "audit.jsonl").read_text().splitlines())
    return {(row["url"], row["missing"] or row["reason"].partition(":")[0]): row["reason"] for row in found}


def copy_without(source, target, *urls):
    """A copy of a job, whose archive has lost the records of these URLs."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("derived"))
    for path in warc_files(target):
        data, kept = path.read_bytes(), []
        with path.open("rb") as stream:
            for record in (records := ArchiveIterator(stream)):
                if record.rec_headers["WARC-Target-URI"] not in urls:
                    start = records.get_record_offset()
                    kept.append(data[start : start + records.get_record_length()])
        path.write_bytes(b"".join(kept))


def test_each_missing_file_has_its_reason_and_only_those_are_fetched(tucuxi, web):
    files = "ok.svg lost.svg secret/a.svg huge.svg moved.svg round.svg http://down.test/a.svg".split()  # noqa: SIM905
    style = '<link rel="stylesheet" href="/a.css">'
    web.pages = {
        A: page("/whole", "/styled", "/unfetched", text="".join(f'<img src="{name}">' for name in files)),
        f"{A}robots.txt": robots("User-agent: *\nDisallow: /secret/"),
        f"{A}whole": page(text='Whole. <img src="ok.svg">'),
        f"{A}styled": page(head=style, text="Styled."),
        f"{A}unfetched": page(text="Past the limit."),
        f"{A}a.css": file("@import 'b.css';", "text/css"),
        f"{A}ok.svg": image(),
        f"{A}huge.svg": file("x" * 20_000, "image/svg+xml"),
        f"{A}moved.svg": redirect("/gone.svg"),
        f"{A}round.svg": redirect("/round.svg"),
        "http://down.test/a.svg": Reply(status=503),
    }
    limit = {"DOWNLOAD_MAXSIZE": 10_000}
    closing = tucuxi.crawl(A, spider="plain", archive="true", max_pages=3, settings=limit).stderr
    assert (
        "2 of 3 pages (67%), 1 of them with files that are broken on the site too; 1 incomplete." in closing
    )
    lasting = {
        (A, f"{A}secret/a.svg"): "robots.txt",
        (A, f"{A}gone.svg"): "HTTP 404",
        (A, f"{A}round.svg"): "circle",
    }
    expected = lasting | {
        (A, f"{A}lost.svg"): "broken on the site too: HTTP 404 Not Found",
        (A, f"{A}huge.svg"): "larger than DOWNLOAD_MAXSIZE",
        (A, "http://down.test/a.svg"): "HTTP 503",
        (f"{A}styled", f"{A}b.css"): "HTTP 404",
    }
    found = rows(tucuxi, "job")
    assert found.keys() == expected.keys()
    assert [key for key, words in expected.items() if words not in found[key]] == [], found
    assert "2 of 3 pages (67%)" in tucuxi.run("report", "job", "-o", "-").stdout

    mended = {f"{A}lost.svg": image(), "http://down.test/a.svg": image(), f"{A}deep.svg": image()}
    web.pages |= mended | {f"{A}b.css": file("p { background: url(deep.svg) }", "text/css")}
    web.hits.clear()
    words = "-s", "DOWNLOAD_MAXSIZE=50000", "-a", "max_pages=10"
    assert rows(tucuxi, "job", "--fetch", *words).keys() == lasting.keys()
    tried_in_vain = {f"{A}gone.svg", f"{A}round.svg"}
    assert set(web.asked()) - tried_in_vain == {*mended, f"{A}b.css", f"{A}huge.svg"}
    web.hits.clear()
    tucuxi.run("crawl", "plain", "-a", "job=job")  # which has kept its own limit
    assert web.asked() == []


def test_a_crawl_is_audited_while_it_runs_and_once_it_is_killed(tucuxi, web):
    web.pages = {A: page(text='<img src="slow.svg">'), f"{A}slow.svg": file("", "image/svg+xml", wait=600)}
    crawl = tucuxi.start_crawl(A, spider="plain", archive="true")
    wait_until(lambda: f"{A}slow.svg" in web.asked() and tucuxi.urls())
    while_running = rows(tucuxi, "job")
    crawl.kill()
    crawl.wait()
    assert while_running.keys() == rows(tucuxi, "job").keys() == {(A, f"{A}slow.svg")}
    web.pages[f"{A}slow.svg"] = image()
    assert rows(tucuxi, "job", "--fetch") == {}
    assert Status.of(tucuxi.folder / "job").state == "killed"


def test_fetching_leaves_a_crawls_ending_as_it_was(tucuxi, web):
    web.pages = {A: page(text='<img src="slow.svg">'), f"{A}slow.svg": file("", "image/svg+xml", wait=600)}
    tucuxi.crawl(A, spider="plain", archive="true", settings={"CLOSESPIDER_ITEMCOUNT": 1})
    web.pages[f"{A}slow.svg"] = image()
    assert rows(tucuxi, "job", "--fetch") == {}
    status = Status.of(tucuxi.folder / "job")
    assert (status.state, status.reason) == ("stopped", "closespider_itemcount")


def test_what_cannot_be_audited_gets_one_sentence(tucuxi, web):
    web.pages = {A: page(text="A heron.")}
    tucuxi.crawl(A, spider="plain")
    for words in (["-o", "a.csv"], ["--replay"], ["--fetch"]):
        assert "job has no archive" in tucuxi.refusal("audit", "job", *words)
    assert not (tucuxi.folder / "a.csv").exists()
    tucuxi.run("crawl", "plain", "-a", "job=job", "-a", "archive=true", "-a", "refresh=all")
    tucuxi.crawl(None, spider="plain", warc="job/warc", job="copy")
    for words in (
        ["audit", "copy"],
        ["audit", "copy", "--fetch"],
        ["export", "copy", "wacz", "-o", "a.wacz"],
    ):
        assert "copy was made from an archive" in tucuxi.refusal(*words)


def test_a_fetch_says_what_it_got_and_what_failed_is_not_offered_again(tucuxi, web):
    tunnels = {
        "https://refused.test/a.svg": "refused it",
        "https://down.test/a.svg": "could not connect to it",
    }
    images = "".join(f'<img src="{url}">' for url in ["late.svg", "none.svg", *tunnels])
    web.pages = {A: page(text=images), f"{A}late.svg": Reply(status=403)}
    tucuxi.crawl(A, spider="plain", archive="true")
    found, failures = rows(tucuxi, "job"), tucuxi.failures()
    for url, words in tunnels.items():
        assert found[A, url] == f"host unreachable: the proxy {words}"
        assert failures[url].endswith(found[A, url])
    before = tucuxi.run("audit", "job").stdout
    assert "Causes: HTTP 403 Forbidden (1 page), host unreachable (1 page)\n" in before
    assert "--fetch" in before
    web.pages[f"{A}late.svg"] = image()
    assert tucuxi.run("audit", "job", "--fetch").stdout.startswith("Fetched 1 file, 3 still failing.\n")
    after = tucuxi.run("audit", "job").stdout
    assert "--fetch" not in after
    assert "The last fetch could not get" in after


SITE = {
    A: page(
        "/quote",
        head='<link rel="stylesheet" href="a.css"><script defer src="a.js"></script>',
        text=PROSE + "<script>document.write(`${navigator.userAgent} `.repeat(20))</script>",
    ),
    f"{A}quote": page(
        text="<script>document.write(Array.from({length: 99}, () => Math.random().toString(36)).join(' '))"
        "; navigator.sendBeacon('/count', 'x')</script>" + PROSE
    ),
    f"{A}a.css": file("body { background: navy url(back.svg) }", "text/css"),
    f"{A}back.svg": image("green"),
    f"{A}a.js": file(
        """const show = async (reply) => document.body.append(await reply.text());
        fetch('/news?_=' + Date.now()).then(show)
            .then(() => fetch('/ask', {method: 'POST', body: 'owl'})).then(show)""",
        "text/javascript",
    ),
    f"{A}ask": file("Owls hunt at night. " * 10, "text/plain"),
}


def serve_site(web):
    web.pages = dict(SITE)
    web.fallback = lambda hit: "/news?" in hit.url and file("Storks are back. " * 10, "text/plain")


@pytest.fixture(scope="module")
def scripted(tmp_path_factory) -> Path:
    """The job of a site with scripts, whose server is gone."""
    with Web() as web:
        serve_site(web)
        runner = Tucuxi(tmp_path_factory.mktemp("scripted"), web)
        closing = runner.crawl(A, spider="plain", archive="true", settings={"USER_AGENT": "Heron/1"}).stderr
        assert "2 of 2 pages (100%)." in closing
    return runner.folder / "job"


def test_an_unchanged_archive_replays_alike_despite_nonces_and_random_text(scripted, tucuxi, web):
    copy_without(scripted, tucuxi.folder / "job")
    verdict, headline = tucuxi.run("audit", "job", "--replay", "--screenshots", "shots").stdout.splitlines()
    assert verdict == "2 pages replayed, none differ, no pictures saved."
    assert headline == "Whole in the archive: 2 of 2 pages (100%)."
    assert web.hits == []


@pytest.mark.parametrize(
    ("name", "difference"),
    [("a.css", "it looks different in a replay"), ("a.js", "its text differs in a replay")],
)
def test_a_replay_shows_what_a_lost_file_does_to_its_page(scripted, tmp_path, name, difference):
    copy_without(scripted, tmp_path / "job", A + name)
    found = tucuxi_scrapy.open_job(tmp_path / "job").audit(replay=True, screenshots=tmp_path / "shots")
    reasons = {row["reason"].partition(":")[0]: row["missing"] for row in found.missing}
    assert (found.pages, found.whole, reasons["lost"], reasons[difference]) == (2, 1, A + name, None)
    assert sorted(path.stem.rpartition("-")[2] for path in (tmp_path / "shots").iterdir()) == [
        "crawl",
        "replay",
    ]


def test_a_replays_verdict_counts_differences_and_pictures(scripted, tucuxi):
    copy_without(scripted, tucuxi.folder / "job", f"{A}a.css")
    said = tucuxi.run("audit", "job", "--replay", "--screenshots", "shots").stdout
    assert said.startswith("2 pages replayed, 1 differs, 2 pictures saved.\n")


def test_one_job_supplies_what_another_lacks(scripted, tucuxi):
    copy_without(scripted, tucuxi.folder / "one", f"{A}a.css")
    copy_without(scripted, tucuxi.folder / "other", f"{A}back.svg")
    assert rows(tucuxi, "one").keys() == {(A, f"{A}a.css")}
    assert rows(tucuxi, "one", "other") == {}


def test_a_job_reads_without_its_index_and_with_half_a_record(scripted, tucuxi):
    copy_without(scripted, job := tucuxi.folder / "job", f"{A}back.svg")
    for path in job.glob("warc-index*"):
        path.unlink()
    last = warc_files(job)[-1]
    last.write_bytes(last.read_bytes() + last.read_bytes()[:60])
    assert rows(tucuxi, "job").keys() == {(A, f"{A}back.svg")}


def test_a_large_job_is_summed_up_from_a_sample(scripted, monkeypatch):
    monkeypatch.setattr(audit, "QUICK_PAGES", 1)
    headline = audit.archive_summary([scripted]).headline()
    assert headline == "Whole in the archive: 1 of 1 randomly chosen page (100%)."


def test_a_replay_finds_what_unrun_scripts_need_and_it_is_fetched(tucuxi, web, monkeypatch):
    web.pages = {
        A: page("/framed", text=PROSE + "<script>new Image().src = ['late', 'svg'].join('.')</script>"),
        f"{A}framed": page(text=PROSE + '<iframe src="http://b.test/"></iframe>'),
        "http://b.test/": page(text="In a frame."),
        f"{A}late.svg": image(),
    }
    closing = tucuxi.crawl(A, spider="plain", archive="true", render="never").stderr
    assert "0 of 2 pages (0%); 2 unchecked" in closing
    lacks = (A, f"{A}late.svg"), (f"{A}framed", "http://b.test/")
    assert rows(tucuxi, "job", "--replay") == dict.fromkeys(lacks, "never requested")
    web.hits.clear()
    monkeypatch.setenv("http_proxy", web.origin)
    monkeypatch.setenv("https_proxy", web.origin)
    monkeypatch.setenv("no_proxy", "")
    found = tucuxi_scrapy.open_job(tucuxi.folder / "job").fetch_missing()
    assert sorted(web.asked()) == [f"{A}late.svg", "http://b.test/"]
    assert (found.whole, found.unchecked, list(found.missing)) == (1, [f"{A}framed"], [])


def test_a_replay_says_why_a_page_without_scripts_is_not_compared(web, tucuxi):
    web.pages = {A: page(text="An owl.")}
    tucuxi.crawl(A, spider="plain", archive="true")
    assert tucuxi.run("audit", "job", "--replay", "--screenshots", "shots").stdout.splitlines()[0] == (
        "1 page replayed, no pictures saved. 1 page could not be compared, "
        "as a crawl takes pictures only of the pages whose scripts it runs."
    )
