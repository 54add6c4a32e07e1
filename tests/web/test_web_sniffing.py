"""Types, encodings and queries, as browsers find them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.http import Headers, HtmlResponse, Response

from tucuxi_scrapy.crawling.download.responses import content_of, with_body, with_type_and_encoding
from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.http.encodings import encoding_of
from tucuxi_scrapy.web.urls.normalising import normalise

URL = "http://a.test/"
RUSSIAN = "Это русская страница про птиц"
XHTML = '<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="it"><head><script src="a"/><title>Tides</title>'


def respond(body, *content_types, url=URL):
    body = body.encode() if isinstance(body, str) else body
    return with_type_and_encoding(
        with_body(Response(url), body, Headers([("Content-Type", one) for one in content_types]))
    )


def title(body, *content_types, url=URL):
    response = respond(body, *content_types, url=url)
    content = content_of(response)
    assert content.encoding == getattr(response, "encoding", None)
    return parse_html(url, content.text).title if content.is_html else None


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ("Città", "Größe", "São João", "“Tides” – £5", "naïve €", "Œuvre")),  # noqa: RUF001
        ("Città è più", "utf-8"),
        *(("日本語のページです", encoding) for encoding in ("cp932", "euc_jp", "iso2022_jp")),
        ("这是一个中文网页", "gbk"),
        ("這是一個中文網頁", "big5"),
        ("한국어 페이지입니다", "cp949"),
        *((RUSSIAN, encoding) for encoding in ("cp1251", "koi8-r")),
        ("Příliš žluťoučký kůň úpěl ďábelské ódy", "cp1250"),
    ],
)
def test_an_undeclared_page(text, encoding):
    body = f"<script>{' ' * 100_000}</script><title>{text}</title><p>Hello".encode(encoding)
    assert title(body, "text/html") == text
    assert text in respond(body, "text/html").text


def test_the_countrys_domain_decides_a_close_case():
    assert title("<title>Łódź</title>".encode("cp1250"), "text/html", url="http://a.pl/") == "Łódź"


@pytest.mark.parametrize(
    ("start", "content_types", "encoding"),
    [
        ("\ufeff<meta charset=koi8-r>", ["text/html; charset=koi8-r"], "utf-8"),
        ("\ufeff", [], "utf-16-be"),
        ("<meta charset=utf-8>", ['text/html;Charset="KOI8"'], "koi8-r"),
        ("<meta charset=utf-8>", ["text/html; charset=iso_8859-5:1988"], "iso8859-5"),
        ("<meta charset=utf-8>", ["text/html; charset=koi8-r", "text/html"], "koi8-r"),
        ("<meta charset=utf-8>", ["text/plain; charset=utf-8, text/html; charset=koi8-r, */*"], "koi8-r"),
        ("<meta charset=utf-8>", ['text/html; a=";charset=utf-8"; charset=koi8-r'], "koi8-r"),
        ("<meta charset=x-mac-cyrillic>", ["text/html; charset=none"], "mac-cyrillic"),
        ("<!-- <meta charset=koi8-r> --><meta charset=utf-16>", ["text/html"], "utf-8"),
        ('<?xml version="1.0" encoding="x-mac-cyrillic"?><html>', ["text/html"], "mac-cyrillic"),
        ('<?xml version="1.0" encoding="koi8-r"?><html><meta charset="utf-8"/>', ["text/xml"], "koi8-r"),
    ],
)
def test_a_declared_page(start, content_types, encoding):
    body = f"{start}<title>{RUSSIAN}</title>".encode(encoding)
    assert title(body, *content_types) == RUSSIAN
    assert respond(body, *content_types).encoding == encoding


def test_labels_mean_what_they_do_in_browsers():
    assert title(b"<title>\x80\x81</title>", "text/html; charset=us-ascii") == "€\x81"
    assert title("<title>😀</title>".encode("gb18030"), "text/html; charset=gb2312") == "😀"
    assert respond("<meta charset=koi8-r> é", "text/plain").text.endswith("é")


@pytest.mark.parametrize(
    "content_types",
    [[], [""], ["html"], ["*/*"], ["application/octet-stream"], ["text/html, text/html"], ["text/html", ""]],
)
@pytest.mark.parametrize("start", ['<html lang="en">', "\ufeff\n<!DOCTYPE html PUBLIC>", "Warning <html\n>"])
def test_html_without_a_useful_type(content_types, start):
    assert title(f"{start}<title>Tides</title>", *content_types) == "Tides"
    assert isinstance(respond(f"{start}<title>Tides</title>", *content_types), HtmlResponse)


@pytest.mark.parametrize(
    ("body", "content_types", "kind"),
    [
        ("<!doctype html><title>Source</title>", ["text/plain"], "text/plain"),
        ("Just words.", [], "text/plain"),
        ("%PDF-1.4", [], "application/pdf"),
        ('<?xml version="1.0"?><rss><title>News</title></rss>', ["text/html"], "application/rss+xml"),
        ("<feed><title>News</title></feed>", [], "application/atom+xml"),
        ("<a><html/></a>", ["text/xml"], "text/xml"),
    ],
)
def test_what_is_no_page(body, content_types, kind):
    content = content_of(respond(body, *content_types))
    assert (content.is_html, content.media_type) == (False, kind)


@pytest.mark.parametrize("content_types", [["application/xhtml+xml"], ["application/xml"], []])
def test_xhtml(content_types):
    body = f"""<?xml version="1.0"?>{XHTML}<script>//<![CDATA[\n a < b //]]></script></head>
        <body><textarea/><p>a<br/><![CDATA[<b> & c]]></p><iframe title="a>b" /><a href="/next">d</a>"""
    page = parse_html(URL, content_of(respond(body, *content_types)).text)
    assert (page.title, page.language, page.links) == ("Tides", "it", [f"{URL}next"])
    assert page.tree.css_first("p").html == "<p>a<br>&lt;b&gt; &amp; c</p>"


def test_a_response_that_a_middleware_made_keeps_its_encoding():
    made = HtmlResponse(URL, body="<meta charset=koi8-r>é", encoding="utf-8")
    assert content_of(with_type_and_encoding(made)).text.endswith("é")


@given(st.binary(max_size=40), st.binary(max_size=40), st.sampled_from([b"", b"text/html;charset="]))
def test_any_reply_can_be_read(body, content_type, start):
    content = content_of(respond(body, start + content_type))
    assert content.body == body
    assert isinstance(content.text, str)


@pytest.mark.parametrize(
    ("link", "encoding", "sent"),
    [
        ("río?q=año#é", "cp1252", "r%C3%ADo?q=a%F1o"),
        ("?q=€日&a=%C3%A9", "cp1252", "?q=%80%26%2326085%3B&a=%C3%A9"),
        ("?q=表", "cp932", "?q=%95%5C"),
        ("?q=日a", "iso2022_jp", "?q=%1B$BF%7C%1B(Ba"),
        ("?q=é", "utf-16-le", "?q=%C3%A9"),
        ("é#?é", "cp1252", "%C3%A9"),
    ],
)
def test_a_query_is_sent_in_its_pages_encoding(link, encoding, sent):
    assert normalise(link, URL, encoding) == URL + sent


def test_an_undeclared_page_in_ascii_is_western():
    content = content_of(respond('<a href="?q=&ntilde;">', "text/html"))
    assert parse_html(URL, content.text, content.encoding).links == [f"{URL}?q=%F1"]


@pytest.mark.parametrize("encoding", ["shift_jis", "euc_jp", "utf-8"])
@pytest.mark.parametrize("shift", range(3))
def test_a_long_undeclared_page_reads_wherever_the_sample_ends(encoding, shift):
    text = (
        "<title>鳥</title>"
        + " " * shift
        + "<p>これは鳥についての日本語の文章です。巣と羽と卵のことを書きます。</p>" * 1500
    )
    assert text.encode(encoding).decode(encoding_of(text.encode(encoding), "text/html", None, URL)) == text
