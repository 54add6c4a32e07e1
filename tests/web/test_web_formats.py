"""Links and text from every format, and what is skipped."""

import gzip
import time
from functools import partial
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from harness import Reply, page, redirect, robots
from hypothesis import given, settings
from hypothesis import strategies as st

from tucuxi_scrapy.utils.processes import Pool, WorkerDiedError
from tucuxi_scrapy.web.formats.document import MAX_TEXT_BYTES, TooLargeUnzippedError
from tucuxi_scrapy.web.formats.reading import File, read_document
from tucuxi_scrapy.web.formats.references import css_references, script_references
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.web.http.media import without_media

A = "http://a.test"
BIRDS = "The bird lines its nest with a feather. Each bird has a nest."


def read(body, kind=None):
    body = body.encode() if isinstance(body, str) else body
    return read_document(File(f"{A}/file", Content(b"", "utf-8", body, kind == "text/html"), kind, True))


def typed(body, kind, **reply):
    return Reply(body, headers={"Content-Type": kind}, **reply)


def pdf(text, link):
    stream = f"BT /F 8 Tf 20 700 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        f"/Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI({link})>>>>]>>",
        f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        "<</Title(Field notes)>>",
    ]
    body = "".join(f"{n} 0 obj\n{content}\nendobj\n" for n, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 5 0 R>>\n%%EOF".encode()


def sitemap(*urls, root="urlset"):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'\n<?xml version="1.0"?><{root} xmlns="urn:map">{entries}</{root}>'.encode()


def test_css():
    css = """@import "a.css"; @import url(b.css); /* url(old.css) */ p { background: URL( 'c d' ) }"""
    assert list(css_references(css)) == ["a.css", "b.css", "c d"]


def test_scripts_give_whole_urls_only():
    wanted = ["http://b.test/x", "/a/b.php?c=1", "next.html", "./part.js"]
    others = ["text/html", "a.b", "node.js", "/api", "1/2", "http://", "http://www.w3.org/2000/svg", ".html"]
    script = f"""f({wanted + others}); g("/p.php?id=" + n, dir + "/x.html", `/${{a}}.html`);
        location.href = "/news"; h("http:\\/\\/c.test\\/")"""
    assert list(script_references(script)) == [*wanted, "/news", "http://c.test/"]


def test_feeds_and_sitemaps():
    rss = """<rss><item><link>/1</link><guid>http://a.test/id</guid>
        <description><![CDATA[<a href="/2?a&amp;b">x</a>]]></description></item></rss>"""
    assert read(rss, "application/rss+xml").leads == [f"{A}/1", f"{A}/2?a&b"]
    assert read('<feed><link href="/3"/></feed>', "application/atom+xml").leads == [f"{A}/3"]
    urls = [f"{A}/?a=1&b=2", f"{A}/4"]
    assert read(gzip.compress(sitemap(*urls))).leads == read(sitemap(*urls), "text/plain").leads == urls
    assert read(sitemap(*urls, root="sitemapindex")).sitemaps == urls


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_never_expanded(tmp_path, encoding):
    (tmp_path / "own").write_text("expanded")
    xml = f"""<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "own").as_uri()}"><!ENTITY i "expanded">]>
        <a><loc>/&e;</loc><loc>/&i;</loc><loc>/kept</loc></a>"""
    leads = read(xml.encode(encoding), "text/xml").leads
    assert f"{A}/kept" in leads
    assert "expanded" not in str(leads)


def test_unzipped_size_is_limited():
    with pytest.raises(TooLargeUnzippedError, match="64 MB"):
        read(gzip.compress(bytes(MAX_TEXT_BYTES + 1), 1))


def test_a_full_sitemap_is_read_whole_beside_its_translations():
    entries = "".join(f'<url><loc>/{n}</loc><link href="/it/{n}"/></url>' for n in range(50_000))
    assert len(read(f"<urlset>{entries}</urlset>", "text/xml").leads) == 100_000


def test_the_last_page_of_a_long_pdf_is_read():
    short = pdf("Heron", "/last")
    blank = b"6 0 obj\n<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>\nendobj\ntrailer"
    long = short.replace(b"[3 0 R]/Count 1", b"[%b3 0 R]/Count 3000" % (b"6 0 R " * 2999))
    document = read(long.replace(b"trailer", blank))
    assert (document.blocks[-1].text, document.links) == ("Heron", [f"{A}/last"])


def test_word():
    with ZipFile(body := BytesIO(), "w", ZIP_DEFLATED) as archive:
        text = '<p><t>He</t><t>ron</t><instrText>HYPERLINK "/1"</instrText></p>'
        archive.writestr("word/document.xml", f'<document xmlns="urn:w">{text}</document>')
        archive.writestr("word/_rels/document.xml.rels", '<r><R Type="x/hyperlink" Target="/2"/></r>')
        archive.writestr("docProps/core.xml", "<p><title>Notes</title></p>")
    document = read(body.getvalue())
    assert [block.text for block in document.blocks] == ["Notes", "Heron"]
    assert document.links == [f"{A}/1", f"{A}/2"]
    assert read(b"\xd0\xcf\x11\xe0" + ' HYPERLINK "/3"'.encode("utf-16-le")).links == [f"{A}/3"]


def test_text_and_html():
    document = read(f"One\r\nline ({A}/a_(b)).\r\n\r\nSee www.b.test, or me@www.c.test.", "text/plain")
    assert len(document.blocks) == 2
    assert document.leads == [f"{A}/a_(b)", "http://www.b.test/"]
    assert [block.text for block in read("<title>A</title><p>B", "text/html").blocks] == ["A", "B"]


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([*"\"'<>()/&. \0é", "url(", "http://", "www.", "a.html", "<loc>", "</loc>"])),
    st.sampled_from(["text/css", "text/javascript", "text/xml", "text/plain"]),
)
def test_any_text_gives_only_web_urls(parts, kind):
    assert all(url.startswith("http://") for url in read("".join(parts), kind).leads)


def test_media_names():
    media = ["a.JPG", "a.png?v=3&w=20", "a.tar.gz", "a.woff2?1f3"]
    pages = ["", "zip", "sitemap.xml.gz", "show?f=a.jpg", "a.jpg?action=edit", "File:A.jpg", "a.zip/list"]
    assert without_media([f"http://a.zip/{n}" for n in media + pages]) == [f"http://a.zip/{n}" for n in pages]


def test_a_slow_task_costs_only_itself():
    with Pool(partial(partial, time.sleep), 1, timeout=1.5) as pool:
        with pytest.raises(WorkerDiedError, match=r"more than 1\.5 s"):
            pool.submit(60).result()
        assert pool.submit(0).result() is None


def test_a_national_crawl_follows_every_format(web, tucuxi):
    head = """<link rel=stylesheet href=s.css><link rel=icon href=icon><script src=s.js></script>
        <script>open("inline.html")</script><style>@import "inline.css";</style>"""
    headers = {"Link": '</api>; rel=pingback, </link>; rel="next"', "Refresh": "9; url=/refresh"}
    hyperlinks = [f"{A}/{name}" for name in ("a.pdf", "a.jpg", "photo", "moved", "bad.pdf")]
    files = {
        "": page(*hyperlinks, head=head, headers=headers | {"Content-Location": "/here"}),
        "s.css": typed("@import 'more.css';", "text/css"),
        "s.js": typed("go('/script.html')", "text/javascript"),
        "index": typed(sitemap(f"{A}/1.gz", root="sitemapindex"), "text/html"),
        "1.gz": typed(gzip.compress(sitemap(f"{A}/mapped", "http://b.test/")), "application/gzip"),
        "a.pdf": typed(pdf(f"See {A}/written.", f"{A}/annotated"), "application/pdf"),
        "moved": redirect("/target"),
    }
    ends = "inline.html inline.css link refresh here more.css script.html mapped written annotated target"
    files |= dict.fromkeys(ends.split(), page())
    web.pages |= {f"{A}/{name}": reply for name, reply in files.items()}
    web.pages[f"{A}/moved"].headers["Content-Type"] = "image/png"
    web.pages[f"{A}/robots.txt"] = robots(f"Sitemap: {A}/index\nSitemap: http://b.test/map.xml")
    web.pages[f"{A}/bad.pdf"] = typed("%PDF-1.4 and no more", "application/pdf")
    # The rest of this body never comes.
    web.pages[f"{A}/photo"] = Reply("x", headers={"Content-Type": "image/png", "Content-Length": 10**6})
    tucuxi.crawl(f"{A}/", spider="national", contact="me@a.test", settings={"DOWNLOAD_DELAY": 0.05})

    assert tucuxi.urls() == sorted(f"{A}/{name}" for name in files if name != "moved")
    assert {row["target"] for row in tucuxi.export("edges")} >= {f"{A}/a.jpg", f"{A}/annotated"}
    assert len(tucuxi.export("edges")) == len(hyperlinks) + 1
    failures = tucuxi.failures()
    assert failures.pop(f"{A}/photo") == "skipped: image/png"
    assert failures.pop(f"{A}/bad.pdf").startswith("unreadable file: ")
    assert not failures
    assert min(web.gaps("a.test")) >= 0.045
    assert not web.asked("b.test", robots=True)


def test_a_focused_crawl_scores_pdf_and_text(web, tucuxi):
    web.pages |= {
        f"{A}/robots.txt": robots(f"Sitemap: {A}/map.xml"),
        f"{A}/": page("a.pdf", head="<link rel=stylesheet href=s.css>"),
        f"{A}/a.pdf": typed(pdf(BIRDS, "a.txt"), "application/pdf"),
        f"{A}/a.txt": typed(f"{BIRDS} See {A}/end.", "text/plain"),
        f"{A}/end": page(),
    }
    tucuxi.crawl(f"{A}/")
    assert web.asked() == [f"{A}/{name}" for name in ("", "a.pdf", "a.txt", "end")]
    rows = {row["url"]: row for row in tucuxi.export("pages")}
    assert rows[f"{A}/a.pdf"]["title"] == "Field notes"
    assert rows[f"{A}/a.pdf"]["relevant"]
    assert rows[f"{A}/a.txt"]["relevant"]
    tucuxi.run("rescore", "job", "bird,feather,nest", "-a", "measure=cohesion")
    assert {row["url"]: row for row in tucuxi.export("pages")} == rows
    (tucuxi.folder / "a.pdf").write_bytes(pdf(BIRDS, "x"))
    assert "Field notes" in tucuxi.run("explain", "bird,feather,nest", "a.pdf").stdout
