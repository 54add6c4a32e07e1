"""What the index and the package say of an archive."""

import gzip
import json
import random
import subprocess
from contextlib import closing
from datetime import UTC, datetime
from io import BytesIO
from zipfile import ZipFile

from harness import Reply, page
from viewers import PYWB
from warcio import ArchiveIterator

from tucuxi_scrapy.crawling.archive.cdxj_index import CdxjIndex
from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.crawling.archive.keys import FORM, body_queries, pywb_key, with_method
from tucuxi_scrapy.crawling.archive.page_loads import PageLoad, Sight
from tucuxi_scrapy.crawling.archive.records import Description, warcinfo
from tucuxi_scrapy.crawling.archive.wacz import write_wacz
from tucuxi_scrapy.crawling.archive.writer import ArchiveWriter, Exchange

SITE = "http://a.test"
KEYS_BY_PYWB = """
import io, json, sys
from pywb.utils.canonicalize import canonicalize
from pywb.warcserver.inputrequest import MethodQueryCanonicalizer
for url, method, kind, text in json.load(sys.stdin):
    body = text.encode()
    query = MethodQueryCanonicalizer(method, kind, len(body), io.BytesIO(body))
    print(canonicalize(query.append_query(url)))
"""


def random_request(chance):
    def some(*pieces):
        return "".join(chance.choices(pieces, k=chance.randrange(6)))

    def value(depth):
        if depth and chance.random() < 0.6:
            inner = {some("a", "B"): value(depth - 1) for _ in range(chance.randrange(4))}
            return chance.choice([inner, [*inner.values()]])
        return chance.choice([some("x", " ", "é", "&", "%"), 0, 7, 2.5, 2.0, True, False, None])

    host = chance.choice(["http://www.a.test", "https://www2.b.a.test:8443", "http://127.0.0.1:81"])
    url = f"{host}/{some('A', '/', '%20', '%2F', '%C3%A9', '?', 'b=1', '&')}"
    kind, body = chance.choice(
        [
            (FORM, some("a", "=", "&", "+", "%25", "%C3%A9")),
            ("application/json", json.dumps({"top": value(3)})),
            ("application/json", json.dumps([value(2)])),
            ("text/plain", some("a", " ", "{")),
            ("application/octet-stream", some("\x01", ">", "?") * 1500),
        ]
    )
    return url, chance.choice(["GET", "POST", "POST", "PUT"]), kind, body


def test_keys_are_those_that_pywb_looks_up():
    chance = random.Random(0)
    requests = [random_request(chance) for _ in range(500)]
    theirs = subprocess.check_output(
        [PYWB / "python", "-c", KEYS_BY_PYWB], input=json.dumps(requests), text=True
    )
    for (url, method, kind, body), key in zip(requests, theirs.splitlines(), strict=True):
        assert pywb_key(with_method(url, method, body_queries(method, kind, body.encode()).pywb)) == key, body


def answered(path, status=200, body=b"same", method="GET", **more):
    request, head = f"{method} / HTTP/1.1\r\n\r\n".encode(), b"HTTP/1.1 %d X\r\n\r\n" % status
    return Exchange(f"{SITE}/{path}", datetime.now(UTC), None, request, status, head, body, **more)


def test_the_index_lists_what_a_viewer_should_show(tmp_path):
    with closing(ArchiveWriter(tmp_path)) as writer:
        writer.add(answered("a/", method="POST"))
        writer.add(answered("a/", 503))
        writer.add(answered("a/"))
        writer.add(answered("a/", 304))
        writer.add(answered("a/", truncated="length"))
        writer.add(answered("twin"))
        writer.add(answered("down", 503))
        writer.add_page_load(PageLoad(f"{SITE}/a/", [], Sight("Text", b"JPEG")))
    with closing(CdxjIndex(warc_files(tmp_path))) as index:
        lines = [line.decode().split(" ", 2) for line in index.lines()]
        assert index.count == len(lines)
    assert [(key, json.loads(entry).get("status"), json.loads(entry)["mime"]) for key, _, entry in lines] == [
        ("test,a)/a", "200", "unk"),
        ("test,a)/a?__wb_method=post", "200", "unk"),
        ("test,a)/down", "503", "unk"),
        ("test,a)/twin", "200", "warc/revisit"),
        (f"urn:pageinfo:{SITE}/a/", None, "application/json"),
        (f"urn:text:{SITE}/a/", None, "text/plain"),
        (f"urn:view:{SITE}/a/", None, "image/jpeg"),
    ]
    with warc_files(tmp_path)[0].open("rb") as file:
        revisits = [each.rec_headers for each in ArchiveIterator(file) if each.rec_type == "revisit"]
    assert [fields["WARC-Truncated"] for fields in revisits] == ["length"]


def test_a_description_stays_text():
    about = Description("Forlì\r\noperator: Eve", "One\n\ntwo", "Ann")
    assert gzip.decompress(warcinfo("a.warc.gz", about)).decode().split("\r\n")[-6:-3] == [
        "title: Forlì operator: Eve",
        "description: One two",
        "operator: Ann",
    ]
    with closing(CdxjIndex([])) as index:
        write_wacz(file := BytesIO(), index, [], about)
    assert about._asdict().items() <= json.loads(ZipFile(file).read("datapackage.json")).items()


def test_exporting_a_package_tells_of_incomplete_pages(web, tucuxi):
    web.pages = {f"{SITE}/": page("/owl"), f"{SITE}/owl": page(text='<img src="shut.png">')}
    web.pages[f"{SITE}/shut.png"] = Reply(status=403)
    words = "export", "job", "wacz", "-o", "site.wacz"
    tucuxi.crawl(SITE, spider="plain", archive="true", max_pages=1)
    assert len(tucuxi.run(*words).stderr.splitlines()) == 1
    tucuxi.crawl(SITE, spider="plain", max_pages=2)
    assert "Whole in the archive: 1 of 2 pages (50%); 1 incomplete." in tucuxi.run(*words).stderr
