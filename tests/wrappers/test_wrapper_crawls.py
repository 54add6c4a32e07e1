"""`learn`, `check`, `suggest` and the wrapper crawl, on a shop that is later redesigned."""

import csv
import json

import pytest
from harness import Reply, page
from parsel import Selector

ADJECTIVES = "Silent Golden Broken Distant Hidden Bitter Restless".split()  # noqa: SIM905
NOUNS = "River Harbour Garden Winter Lantern Orchard Voyage".split()  # noqa: SIM905
BOOKS = {
    f"http://shop.test/books/{n}.html": {
        "title": f"The {title}",
        "price": f"£{7 + n * 3}.{n % 10}5",
        "pages": str(100 + 7 * n),
    }
    for n, title in enumerate(f"{adjective} {noun}" for adjective in ADJECTIVES for noun in NOUNS)
}
OLD = """<title>{title}</title><div class="menu"><a href="/">Shop</a> <a href="/about">About</a></div>
<h1>{title}</h1><table><tr><td>Price:</td><td>{price}</td></tr><tr><td>Pages:</td><td>{pages}</td></tr></table>"""
NEW = """<title>{title}</title><nav><a href="/">Shop</a></nav><main><header><h2>{title}</h2></header>
<dl><dt>Pages</dt><dd>{pages}</dd><dt>Postage</dt><dd>£2.80</dd><dt>Price</dt><dd>{price}</dd></dl></main>"""
EXPECTED = [{"_url": url, **book, "_doubts": []} for url, book in BOOKS.items()]


def serve(web, template):
    urls = list(BOOKS)
    web.pages = {url: Reply(template.format(**book)) for url, book in BOOKS.items()} | {
        "http://shop.test/": page("/about", "/?page=2", *urls[:25], title="Shop"),
        "http://shop.test/?page=2": page(*urls[25:], title="Shop"),
        "http://shop.test/about": Reply("<title>About</title><h1>About us</h1><p>We sell books by post.</p>"),
    }


def by_url(rows):
    return sorted(rows, key=lambda row: list(BOOKS).index(row["_url"]))


def feed(tucuxi):
    return by_url(map(json.loads, (tucuxi.folder / "feed.jsonl").read_text().splitlines()))


@pytest.fixture
def shop(web, tucuxi):
    serve(web, OLD)
    with (tucuxi.folder / "marks.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [[url, *book.values()] for url, book in list(BOOKS.items())[:24:8]]
        csv.writer(file).writerows([["page", "title", "price", "pages"], *rows])
    assert "price" in tucuxi.run("learn", "marks.csv", "-o", "books.json", "-s", "DOWNLOAD_DELAY=0").stdout
    web.hits.clear()
    return {"spider": "wrapper", "wrapper": "books.json"}


def test_record_pages_go_first_and_other_pages_give_none(web, tucuxi, shop):
    tucuxi.crawl("shop.test", "-O", "feed.jsonl", max_pages=10, **shop)
    assert "49 records, 0 with" in tucuxi.crawl("shop.test", "-O", "feed.jsonl", max_pages="", **shop).stderr
    assert web.asked()[26] == "http://shop.test/?page=2"
    assert web.asked()[-1] == "http://shop.test/about"
    assert by_url(tucuxi.export("records")) == feed(tucuxi) == EXPECTED
    assert "fits" in tucuxi.run("check", "books.json", "-s", "DOWNLOAD_DELAY=0").stdout
    tucuxi.run("report", "job", "-o", "report.html")
    report = Selector((tucuxi.folder / "report.html").read_text("utf-8"))
    assert {book["price"] for book in BOOKS.values()} < set(report.css("#records td::text").getall())
    assert "agree on every page" in tucuxi.run("suggest", "books.json", "job").stdout


def test_a_redesign_fails_the_check_and_is_repaired_in_the_job(web, tucuxi, shop):
    serve(web, NEW)
    original = (tucuxi.folder / "books.json").read_text()
    assert "no longer fits" in tucuxi.run("check", "books.json", "-s", "DOWNLOAD_DELAY=0", status=1).stderr
    assert (
        "Repaired the wrapper"
        in tucuxi.crawl("shop.test", "-O", "feed.jsonl", content="false", **shop).stderr
    )
    assert by_url(tucuxi.export("records")) == feed(tucuxi) == EXPECTED
    assert (tucuxi.folder / "books.json").read_text() == original
    assert "price" in (tucuxi.folder / "job/repairs.txt").read_text()
    tucuxi.run("check", "job", *list(BOOKS)[30:33], "-s", "DOWNLOAD_DELAY=0")


def test_a_site_spider_on_redis_that_stops_early_still_gives_its_held_records(web, tucuxi, shop, redis):
    serve(web, NEW)
    tucuxi.run("genspider", "-t", "wrapper", "shop", "http://shop.test/")
    settings = "DOWNLOAD_DELAY=0", "CLOSESPIDER_PAGECOUNT=20", f"REDIS_URL={redis.url}"
    options = [word for setting in settings for word in ("-s", setting)]
    tucuxi.run("runspider", "shop.py", "-a", "wrapper=books.json", "-O", "feed.jsonl", *options)
    assert feed(tucuxi)[:19] == EXPECTED[:19]


def test_after_a_redesign_a_lists_front_page_gives_its_rows_too(web, tucuxi):
    books = [{"title": book["title"], "price": book["price"]} for book in BOOKS.values()]
    parts = {"": books[:8], "list/2": books[8:16], "list/3": books[16:24]}

    def serve_list(frame, row):
        links = '<a href="/list/2">2</a> <a href="/list/3">3</a>'
        for path, part in parts.items():
            rows = "".join(row.format(**book) for book in part)
            web.pages[f"http://shop.test/{path}"] = Reply(frame.format(rows) + links)

    serve_list('<div class="old"><table>{}</table></div>', "<tr><td>{title}<td>{price}")
    marks = {"url": "http://shop.test/list/2", "records": [*books[8:10], books[15]]}
    (tucuxi.folder / "marks.jsonl").write_text(json.dumps(marks))
    tucuxi.run("learn", "marks.jsonl", "-o", "books.json", "-s", "DOWNLOAD_DELAY=0")
    serve_list('<main class="new">{}</main>', "<article><em>{price}</em><h2>{title}</h2></article>")
    tucuxi.crawl("shop.test", spider="wrapper", wrapper="books.json")
    assert sorted(row["title"] for row in tucuxi.export("records")) == sorted(b["title"] for b in books[:24])


def test_a_column_that_turns_constant_over_the_pages_is_withheld(web, tucuxi, shop):
    serve(web, OLD.replace("{title}", "The Shop"))
    stderr = tucuxi.crawl("shop.test", "-O", "feed.jsonl", **shop).stderr
    rows = by_url(tucuxi.export("records"))
    assert feed(tucuxi) == rows
    assert {row["price"] for row in rows} == {book["price"] for book in BOOKS.values()}
    assert {row["title"] for row in rows} == {None}
    assert "Needs a mark: title" in stderr


@pytest.mark.parametrize("content", ["true", "false"])
def test_a_job_takes_a_new_version_of_its_wrapper_but_no_other(web, tucuxi, shop, content):
    def learn(*fields):
        lines = (
            {"url": url, "records": [{name: BOOKS[url][name] for name in fields}]} for url in [*BOOKS][:24:8]
        )
        (tucuxi.folder / "own.jsonl").write_text("\n".join(map(json.dumps, lines)))
        tucuxi.run("learn", "own.jsonl", "-o", "own.json", "-s", "DOWNLOAD_DELAY=0")

    learn("title")
    tucuxi.crawl("shop.test", spider="wrapper", wrapper="own.json", content=content)
    (tucuxi.folder / "books.json").replace(tucuxi.folder / "own.json")
    web.hits.clear()
    tucuxi.run("crawl", "wrapper", "-a", "job=job")
    records = by_url(tucuxi.export("records"))
    assert not web.asked()
    if content == "true":
        assert records == EXPECTED
    else:
        assert [row["title"] for row in records] == [row["title"] for row in EXPECTED]
        assert all(len(row["_doubts"]) == 2 for row in records)

    serve(web, NEW)
    learn("pages")
    assert (
        "keeps its wrapper, as the changed own.json" in tucuxi.run("crawl", "wrapper", "-a", "job=job").stderr
    )
    refused = tucuxi.run("crawl", "wrapper", "-a", "job=job", "-a", "wrapper=own.json", status=2)
    assert "would lose its records" in refused.stderr
    assert by_url(tucuxi.export("records")) == records


@pytest.fixture
def blog(web, tucuxi):
    """Six posts, and then 21 pages of tags that each show one of them."""
    posts = {
        f"http://blog.test/blog/202{n}/05/{noun}/": {"title": f"The {noun}", "date": f"{11 + n} May 202{n}"}
        for n, noun in enumerate(NOUNS[:6])
    }
    tags = {
        f"http://blog.test/tags/{a}-{b}/": post
        for a in ADJECTIVES
        for b, post in zip("xyz", posts.values(), strict=False)
    }
    html = """<title>{1}</title><nav><a href="/">Home</a> <span>{1}</span></nav>
        <main><div class="{0}"><h2>{title}</h2>
        <p class="meta">Posted on <time>{date}</time></p></div></main><footer>Open all week</footer>"""
    web.pages = {"http://blog.test/": page(*posts, *tags, title="Blog")}
    for name, pages in ("single", posts), ("entry", tags):
        web.pages |= {
            url: Reply(html.format(name, url.split("/")[-2], **post)) for url, post in pages.items()
        }

    def learn(*more):
        marks = [{"url": url, "records": [post]} for url, post in [*posts.items()][:3]]
        (tucuxi.folder / "marks.jsonl").write_text("\n".join(map(json.dumps, [*marks, *more])))
        tucuxi.run("learn", "marks.jsonl", "-o", "posts.json", "-s", "DOWNLOAD_DELAY=0")

    learn()
    return learn


@pytest.mark.parametrize("given", [(), ("-a", "wrapper=posts.json")])
def test_a_job_takes_a_wrapper_that_drops_only_rows_of_nulls(tucuxi, blog, given):
    tucuxi.crawl("blog.test", spider="wrapper", wrapper="posts.json")
    assert len(tucuxi.export("records")) == 27
    blog({"url": "http://blog.test/tags/Silent-x/", "records": []})
    assert "6 records, 0 with" in tucuxi.run("crawl", "wrapper", "-a", "job=job", *given).stderr


def test_pages_that_give_only_nulls_are_counted_apart(tucuxi, blog):
    stderr = tucuxi.crawl("blog.test", spider="wrapper", wrapper="posts.json").stderr
    assert "21 pages gave only nulls, such as http://blog.test/tags/" in stderr
    assert '"records": []' in stderr
