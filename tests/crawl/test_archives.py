"""A crawl with archive=true, and what is exported from it."""

import gzip
import json
import re
from hashlib import sha256
from zipfile import ZipFile

from harness import Reply, page, redirect, robots, wait_until
from warcio import ArchiveIterator

from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.crawling.archive.warc_index import BODY_KEY

SITE = "http://a.test"
HEAD = "HTTP/1.1 200 Fine\r\ncontent-TYPE:text/html\r\nX-Place: Forlì\r\nTransfer-Encoding: chunked\r\n\r\n"
CHUNKED = HEAD.encode() + b"3\r\n<p>\r\n4\r\nBird\r\n0\r\n\r\n"


def checked_records(folder):
    """Each record's fields, as another library reads them."""
    found = []
    for path in warc_files(folder):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                record.raw_stream.read()
                found.append(dict(record.rec_headers.headers))
    return found


def test_a_site_is_archived_with_what_it_needs_and_without_secrets(tucuxi, web):
    image = Reply(b"\x89PNG", headers={"Content-Type": "image/png"})
    needs = '<img src="a.png" srcset="b,1.png 1x,http://cdn.test/no.png 2x"><link rel=stylesheet href=s.css>'
    web.pages = {
        f"{SITE}/": page("/raw", text=needs, headers={"Set-Cookie": "s=SECRET", "X-Key": "SECRET"}),
        f"{SITE}/raw": Reply(raw=[b"HTTP/1.1 103 Early\r\n\r\n", CHUNKED[:-9], CHUNKED[-9:]]),
        f"{SITE}/s.css": redirect("http://cdn.test/css/s.css"),
        "http://cdn.test/css/s.css": Reply("p{background:url(w.png)}", headers={"Content-Type": "text/css"}),
        "http://cdn.test/robots.txt": robots("User-agent: *\nDisallow: /no\nCrawl-delay: 0.2"),
        **dict.fromkeys((f"{SITE}/a.png", f"{SITE}/b,1.png", "http://cdn.test/css/w.png"), image),
    }
    (tucuxi.folder / "headers.txt").write_text(f"[{SITE}]\nX-Key: SECRET\nCookie: c=SECRET\n")
    tucuxi.crawl(f"{SITE}/", spider="plain", archive="true", max_pages=2, headers_file="headers.txt")

    assert tucuxi.urls() == [f"{SITE}/", f"{SITE}/raw"]
    assert tucuxi.failures() == {"http://cdn.test/no.png": "not archived: forbidden by robots.txt"}
    assert min(web.gaps("cdn.test")) >= 0.2
    assert all(("SECRET" in str(hit.headers)) == (SITE in hit.url) for hit in web.hits)
    records = checked_records(tucuxi.folder / "job")
    asked = sorted(each["WARC-Target-URI"] for each in records if each["WARC-Type"] == "request")
    assert asked == sorted(web.asked(robots=True)) == sorted([*web.pages, f"{SITE}/robots.txt"])
    assert sum(each["WARC-Type"] == "revisit" for each in records) == 2
    [path] = warc_files(tucuxi.folder / "job")
    stored = gzip.decompress(path.read_bytes())
    assert b"\r\n\r\n" + CHUNKED + b"\r\n\r\nWARC/1.1" in stored
    assert b"SECRET" not in stored
    assert b"103 Early" not in stored

    tucuxi.run("export", "job", "wacz", "-o", "a.wacz")
    with ZipFile(tucuxi.folder / "a.wacz") as package:
        for resource in json.loads(package.read("datapackage.json"))["resources"]:
            assert resource["hash"] == f"sha256:{sha256(package.read(resource['path'])).hexdigest()}"
        assert len(package.read("pages/pages.jsonl").splitlines()) == 3
        index = package.read("indexes/index.cdx").decode()
    assert tucuxi.run("export", "job", "cdxj").stdout == re.sub(r"(?m)^(\S+ \d{14})\d{3}", r"\1", index)
    entries = {line.split()[0]: json.loads(line.split(" ", 2)[2]) for line in index.splitlines()}
    assert (len(entries), entries["test,a)/raw"]["mime"]) == (len(asked), "text/html")
    member = path.read_bytes()[int(entries["test,a)/raw"]["offset"]) :][
        : int(entries["test,a)/raw"]["length"])
    ]
    assert CHUNKED in gzip.decompress(member)
    assert "X-Place: Forlì".encode() in tucuxi.run("export", "job", "warc", encoding="utf-8").stdout.encode()


def test_what_a_page_needs_is_paced_retried_and_reported_though_patience_has_run_out(tucuxi, web):
    image = Reply(b"\x89PNG", headers={"Content-Type": "image/png"})
    needs = "".join(f'<img src="{name}.png">' for name in ("busy", "lost", f"{web.origin}/private"))
    web.pages = {
        f"{SITE}/": page("/next", title="Tax", text=needs),
        f"{SITE}/busy.png": [Reply(status=503), image],
    }
    tucuxi.crawl(
        f"{SITE}/ {web.origin}/nothing", archive="true", patience=1, settings={"DOWNLOAD_DELAY": 0.1}
    )
    assert sorted(web.asked("a.test")) == [
        f"{SITE}/{name}" for name in ("", "busy.png", "busy.png", "lost.png")
    ]
    assert min(web.gaps("a.test")) >= 0.1
    assert {url: reason for url, reason in tucuxi.failures().items() if url.endswith(".png")} == {
        f"{SITE}/lost.png": "not archived: HTTP 404 Not Found",
        f"{web.origin}/private.png": "not archived: a private address that is not among the seeds",
    }


def test_after_a_kill_the_archive_has_every_page_of_the_job(tucuxi, web):
    urls = [f"{web.origin}/{number}" for number in range(40)]
    web.pages = {url: page(*urls, text=f'<img src="{url}.png">') for url in urls}
    web.lag = 0.01
    tucuxi.env["no_proxy"] = "*"
    crawl = tucuxi.start_crawl(urls[0], spider="plain", archive="true")
    wait_until(lambda: len(web.hits) > 40)
    crawl.kill()
    crawl.communicate()
    index = tucuxi.run("export", "job", "cdxj").stdout
    assert tucuxi.urls()
    assert all(f'"{url}"' in index for url in tucuxi.urls())

    tucuxi.crawl(urls[0], spider="plain", archive="true")
    replies = [each for each in checked_records(tucuxi.folder / "job") if each["WARC-Type"] == "response"]
    assert sorted(each["WARC-Target-URI"] for each in replies if BODY_KEY in each) == sorted(urls)
    assert {f"{url}.png" for url in urls} < {each["WARC-Target-URI"] for each in replies}
    assert {each["WARC-IP-Address"] for each in replies} == {"127.0.0.1"}


def test_a_refresh_archives_whole_pages_and_their_changed_images(tucuxi, web):
    def front(hit):
        reply = page(text='<img src="a.png">', headers={"ETag": '"1"'})
        return Reply(status=304) if "If-None-Match" in hit.headers else reply

    web.pages = {f"{SITE}/": front}
    tucuxi.crawl(f"{SITE}/", spider="plain")
    for image in (b"\x89PNG old", b"\x89PNG new"):
        web.pages[f"{SITE}/a.png"] = Reply(image, headers={"Content-Type": "image/png"})
        tucuxi.crawl(f"{SITE}/", spider="plain", archive="true", refresh="all")
    kinds = {f"{SITE}/": [], f"{SITE}/a.png": []}
    for fields in checked_records(tucuxi.folder / "job"):
        if fields["WARC-Type"] != "request" and fields.get("WARC-Target-URI") in kinds:
            kinds[fields["WARC-Target-URI"]].append(fields["WARC-Type"])
    assert kinds == {f"{SITE}/": ["response", "revisit"], f"{SITE}/a.png": ["response", "response"]}
