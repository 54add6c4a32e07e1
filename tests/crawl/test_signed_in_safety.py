"""A signed-in crawl changes nothing on its site, and shows its pages to no other user of the machine."""

import stat

import pytest
from harness import page, redirect

from tucuxi_scrapy import open_job

SITE = "http://club.test"


@pytest.fixture
def crawl(tucuxi):
    (tucuxi.folder / "cookies.txt").write_text("club.test\tFALSE\t/\tFALSE\t0\tsid\tSECRET\n")

    def crawl(*words, seeds=f"{SITE}/", **arguments):
        return tucuxi.crawl(seeds, *words, spider="plain", **{"cookies_file": "cookies.txt"} | arguments)

    return crawl


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]}


def test_no_way_leads_to_an_action(web, tucuxi, crawl):
    front = """<a href=/one aria-label="Log out"><svg></svg></a> <a href=/two data-method=delete>Go</a>
        <a href=/three>Unsubscribe</a> <img src=/three> <img src=/posts/3/delete> <img src=/icons/delete.png>
        <a href=/docs/delete.html>How to delete a file</a> <a href="http://other.test/x">Delete</a>"""
    web.pages = {
        f"{SITE}/": page("/plain", "/hop", "/token", text=front),
        f"{SITE}/plain": page("/one", text="<iframe src=/two></iframe>"),
        f"{SITE}/hop": redirect("/two", 302),
        f"{SITE}/token": redirect("/four?_wpnonce=1f", 302),
    }
    web.fallback = lambda hit: page(text=hit.url)
    crawl(archive="true", scope="club.test,other.test")
    refused = {
        f"{SITE}/one": "a log-out link",
        f"{SITE}/two": "a link that deletes",
        f"{SITE}/three": "a link that unsubscribes",
        f"{SITE}/posts/3/delete": "a link that deletes",
        f"{SITE}/four?_wpnonce=1f": "a link with a security token",
    }
    assert {url: why.removeprefix("not archived: ") for url, why in tucuxi.failures().items()} == refused
    assert not refused.keys() & web.asked()
    assert {f"{SITE}/docs/delete.html", f"{SITE}/icons/delete.png", "http://other.test/x"} < {*web.asked()}


@pytest.mark.parametrize("by", [{}, {"seeds": "http://me:pw@club.test/", "cookies_file": None}])
def test_a_later_run_remembers_an_action(web, tucuxi, crawl, by):
    web.pages = {f"{SITE}/": page("/next", text="<a href=/x>Delete</a>"), f"{SITE}/next": page("/x")}
    crawl(max_pages=1, **by)
    crawl(max_pages=9, **by)
    assert web.asked() == [f"{SITE}/", f"{SITE}/next"]


def test_all_that_is_made_from_a_signed_in_job_is_private(web, tucuxi, crawl):
    web.fallback = lambda hit: page("/a", text=f"The members' birds at {hit.url}")
    (old := tucuxi.folder / "old").mkdir(0o700)
    for name in ("feed.jsonl", "pages.csv"):
        (old / name).touch(0o644)
    crawl("-O", "new/deep/feed.csv", "-O", "old/feed.jsonl", archive="true", content="true")
    crawl(cookies_file="")  # the pages stay private
    for words in (
        "export job pages -o old/pages.csv",
        "export job wacz -o new/a/site.wacz",
        "export job texts --folder new/texts",
        "graph job -o new/graph.tsv",
        "report job -o new/report.html",
    ):
        tucuxi.run(*words.split())
    open_job(tucuxi.folder / "job").table("pages").save(tucuxi.folder / "new/python/pages.csv")
    assert modes(tucuxi.folder / "new") == modes(old) == {0o700, 0o600}


def test_the_exports_of_other_jobs_have_the_usual_mode(web, tucuxi, crawl):
    web.pages = {f"{SITE}/": page()}
    crawl("-O", "feed.csv", cookies_file=None)
    tucuxi.run("export", "job", "pages", "-o", "pages.csv")
    assert (
        len({(tucuxi.folder / name).stat().st_mode for name in ("cookies.txt", "feed.csv", "pages.csv")}) == 1
    )


def test_a_shorter_page_for_guests_is_not_stored(web, tucuxi, crawl):
    public, members = [f"{SITE}/help/{n}" for n in range(3)], [f"{SITE}/news/{n}" for n in range(3)]

    def answer(hit):
        has_expired = "sid=new" not in hit.headers["Cookie"] and members[0] in web.asked()
        door = "/login" if has_expired or hit.url in public else "/logout"
        return page(*public, *members, door, text=f"The birds at {hit.url}")

    web.pages = dict.fromkeys([f"{SITE}/", *public, *members], answer)
    crawl()
    assert tucuxi.urls() == [f"{SITE}/", *public]
    assert all(tucuxi.failures()[url].startswith("not signed in") for url in members)
    assert web.asked().count(f"{SITE}/") == 1 + 1 + len(members)  # one look does for all of /help/
    (tucuxi.folder / "cookies.txt").write_text("club.test\tFALSE\t/\tFALSE\t0\tsid\tnew\n")
    crawl()
    assert tucuxi.urls() == [f"{SITE}/", *public, *members]
