"""The command line, as a user meets it."""

import csv
import os
import pty
from contextlib import suppress
from threading import Event

import pytest
from harness import Reply, page, redirect

BIRDS = "The albatross and the heron have long feathers, and each builds a nest."


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"thesaurus": None}, "add -a thesaurus="),
        ({"thesaurus": "missing.txt"}, "missing.txt"),
        ({"seeds": "seeds.txt"}, "seeds.txt"),
        ({"seeds": "file:///etc/hosts"}, "http(s)"),
        ({"max_page": 5}, "use max_pages"),
        ({"max_pages": "many"}, "the most pages"),
        ({"contact": "me@example.org\r\nX: y"}, "contact"),
        ({"spider": "focussed"}, "focused"),
    ],
)
def test_a_mistake_is_one_sentence_and_leaves_nothing_behind(web, tucuxi, change, cause):
    assert cause in tucuxi.refusal(*tucuxi.crawl_words(**{"seeds": "a.test"} | change))
    assert web.hits == []
    assert list(tucuxi.folder.iterdir()) == []


def test_a_crawl_that_fetched_nothing_says_why(tucuxi):
    last = tucuxi.crawl("a.test", status=1).stderr.splitlines()[-1]
    assert last == "No page was fetched; http://a.test/: HTTP 404 Not Found."


def test_pages_are_ranked_and_promising_links_go_first(web, tucuxi):
    web.pages = {
        "http://a.test/": Reply('<p><a href="/1">Tax law</a></p><p><a href="/2">The albatross</a></p>'),
        "http://a.test/1": page(title="Tax law", text="A company pays tax on its income."),
        "http://a.test/2": page(title="Seabirds", text=BIRDS),
    }
    summary = tucuxi.crawl("a.test", job=None).stderr
    assert web.asked() == ["http://a.test/", "http://a.test/2", "http://a.test/1"]
    [job] = (tucuxi.folder / "jobs").iterdir()
    assert f"The results are in jobs/{job.name}" in summary
    best, *_, worst = tucuxi.export("pages", job)
    assert (best["title"], best["relevant"], sorted(best["concepts"])) == (
        "Seabirds",
        True,
        ["bird", "feather", "nest"],
    )
    assert (worst["title"], worst["relevant"], worst["score"]) == ("Tax law", False, 0)


def test_a_page_in_a_language_without_a_wordnet_is_matched_on_labels_and_marked(web, tucuxi):
    text = "Der Eisvogel lebt an klaren Flüssen und baut sein Nest in einer Höhle, die er in das Ufer gräbt. "
    web.pages = {"http://a.test/": page(title="Der Eisvogel", text=text * 3)}
    tucuxi.crawl("a.test", thesaurus="Eisvogel,")
    [row] = tucuxi.export("pages")
    assert (row["language"], row["matched_by"], row["relevant"]) == ("de", "labels", True)


def test_a_piped_summary_has_whole_urls(web, tucuxi):
    web.pages = {(url := f"http://a.test/{'heron-' * 40}"): page(title="Seabirds", text=BIRDS)}
    assert f"  {url}  Seabirds\n" in tucuxi.crawl(url).stderr


def test_a_title_is_no_formula_in_a_feed_or_an_export(web, tucuxi):
    web.pages = {"http://a.test/": page("/b", title="=1+1")}
    tucuxi.crawl("a.test", "-O", "feed.csv", follow="false")
    tucuxi.run("export", "job", "pages", "-o", "export.csv")
    assert web.asked() == ["http://a.test/"]
    for name in ("feed.csv", "export.csv"):
        [row] = csv.DictReader((tucuxi.folder / name).read_text("utf-8-sig").splitlines())
        assert row["title"] == "'=1+1"


def test_several_jobs_read_as_one(web, tucuxi):
    web.pages = {f"http://a.test/{n}": page("/x", text=BIRDS * n) for n in range(3)}
    tucuxi.crawl("a.test/0 a.test/2", job="one", follow="false")
    tucuxi.crawl("a.test/1 a.test/2", job="two", follow="false")
    assert [row["url"][-1] for row in tucuxi.export("pages", "one", "two")] == ["2", "1", "0"]
    assert len(tucuxi.export("edges", "one", "two")) == 3
    assert "not a job" in tucuxi.refusal("export", "one", "three", "pages")
    assert "use one of pages" in tucuxi.refusal("export", "one", "page")


def test_explain_reads_a_url_or_a_file_and_agrees_with_the_crawl(web, tucuxi):
    reply = page(title="Seabirds", text=BIRDS)
    web.pages = {"http://a.test/": redirect("/birds"), "http://a.test/birds": reply}
    (tucuxi.folder / "saved.html").write_text(reply.body)
    tucuxi.crawl("a.test")
    [row] = tucuxi.export("pages")
    for source in ("http://a.test/", "saved.html"):
        shown = tucuxi.run("explain", "bird,feather,nest", source, "-a", "measure=cohesion").stdout
        assert f"Score {row['score']:.3f}: relevant" in shown
        assert "albatross" in shown
    assert "404" in tucuxi.run("explain", "bird,nest", "http://a.test/x", status=1).stderr


def test_a_terminal_gets_a_live_display_that_pages_cannot_drive(web, tucuxi):
    displayed = Event()
    web.pages = {
        "http://a.test/": page("/slow", title="[bold]Birds\x1b[2J"),
        "http://a.test/slow": lambda hit: displayed.wait(60) and page(),
    }
    screen, terminal = pty.openpty()
    tucuxi.env["TERM"] = "xterm"
    tucuxi.start(*tucuxi.crawl_words("a.test"), stderr=terminal, forked=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
            if b"1 page, " in shown:
                displayed.set()
    assert displayed.is_set()
    assert b"[bold]Birds" in shown
    assert b"\x1b[2J" not in shown


def test_the_engine_is_woken_as_soon_as_a_host_is_ready(web, tucuxi):
    """Left to its heartbeat, Scrapy would take five seconds a page."""
    tree = web.tree(20, hosts=1)
    tucuxi.crawl("http://h0.test/0", settings={"DOWNLOAD_DELAY": 0.02, "CLOSESPIDER_TIMEOUT": 30})
    assert len(web.asked()) == len(tree)
