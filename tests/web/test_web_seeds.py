"""Seeds as people type and save them."""

import gzip
import random

import pytest

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils import compact, files
from tucuxi_scrapy.web.auth.credentials import without_logins
from tucuxi_scrapy.web.formats.sitemaps import SitemapFile, is_sitemap_or_feed, read_sitemap
from tucuxi_scrapy.web.seeds.files import parse_seeds, read_seeds
from tucuxi_scrapy.web.seeds.model import seed_url
from tucuxi_scrapy.web.urls.moves import Reach, reaches_of_sitemap
from tucuxi_scrapy.web.urls.prefixes import typed_url

A, B = "http://a.test/", "http://b.test/"


@pytest.fixture
def read(tmp_path):
    def read(text, name="seeds.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_seeds(str(tmp_path / name))

    return read


def test_typed_seeds():
    seeds = read_seeds(" a.org,c.org, https://b.org/robots.txt localhost:8000/x a.org http://a.org/1,2")
    assert list(seeds.urls) == [
        "http://a.org/",
        "http://c.org/",
        "https://b.org/robots.txt",
        "http://localhost:8000/x",
        "http://a.org/1,2",
    ]


@pytest.mark.parametrize(
    "source",
    ["nothing.txt", "map.xml", "data/nothing", "./a.org", "nothing", "ftp://a.org/", "mailto:me@a.org", " "],
)
def test_bad_seeds(source):
    with pytest.raises(InputError, match="seed"):
        read_seeds(source)


def test_a_host_may_have_combining_marks():
    assert seed_url("citta\u0300.it") == "http://xn--citt-3na.it/"


def test_the_quick_way_gives_what_the_parser_would():
    chance = random.Random(1)
    parts = ["http://", "https://", "a", "b-", "xn--", "1", "0x1", ".", ".", ".org", "/", ":8", "A"]
    words = ["".join(chance.choices(parts, k=chance.randint(1, 6))) for _ in range(20_000)]
    assert all(seed_url(word) in (None, typed_url(word)) for word in words)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_file_is_decoded_by_its_first_letter_beyond_ascii(read, monkeypatch, encoding):
    monkeypatch.setattr(files, "BLOCK_BYTES", 128)
    seeds = read(
        "# list\r\n" * 50 + "\r\n città.it  # first\r\n+http://(it ,\r\n-b.it\r\n", "s.txt", encoding
    )
    assert [*seeds.urls, *seeds.accept, *seeds.reject] == [
        "http://xn--citt-3na.it/",
        ("it", None),
        ("b.it", None),
    ]


def test_what_heritrix_skips_is_skipped_and_mistakes_get_one_warning(read, caplog):
    remarks = ["; http://old.test/", ";old.test", "// old.test", "-----", "url", "#old.test"]
    mistakes = [
        "ftp://c.test/",
        "dns:c.test",
        "*.c.test",
        "see c.test",
        "1.5",
        "http://[",
        "+http://(org,,a,",
    ]
    seeds = read("\n".join([*remarks, *mistakes, "a.test#top", f"\t{B} # note"]), "seeds.txt")
    assert (list(seeds.urls), seeds.accept, seeds.reject) == ([A, B], [], [])
    [warning] = caplog.messages
    assert "line 7: 'ftp://c.test/'" in warning
    assert "6 more" in warning


def test_a_prefix_that_is_cut_is_mentioned(read, caplog):
    assert read("a.test\n-a.test/docs/private").reject == [("a.test", "/docs/")]
    assert "means all of a.test/docs/" in caplog.text


@pytest.mark.parametrize("line", ["Some words", "http://[", "+http://(org,,a,", "-a b"])
def test_the_console_refuses_a_bad_line(line):
    with pytest.raises(InputError, match="line 2"):
        parse_seeds(f"a.org\n{line}")


@pytest.mark.parametrize("name", ["seeds.csv", "seeds.txt"])
@pytest.mark.parametrize(
    "text",
    [
        f"{A},port\n{B},nature",
        f"{A},port\n{B}",
        "a.test,port\nb.test,nature",
        "url\na.test\nb.test",
        "1,a.test\n2,b.test",
        "1,a.test\nb.test",
        "#N/A,a.test\n#2,c.test\n3,b.test",
        "1 a.test\n2 b.test",
        f"{A} The port\n{B} Marsh",
        f'sep=;\nName;Web site\n"Port; old";"{A}"\nMarsh, wet;{B}\n;\n',
        f"Our sites,,\nSource:,https://list.test/,\n,,\nrank,url,share\n1,{A},1.5\n2,{B},0.25",
        f"name\twebsite\tmail\nShop.com\t{A}\tme@a.test\nInn.com\tb.test\tme@b.test",
        f"Shop.com,{A},me@a.test\nInn.com,{B},me@b.test",
        f'note,link\n"two\nlines",{A}\nnone,\n+39 06 1,{B}',
        f"| name | url |\n|---|---|\n| Port | {A} |\n| Marsh | {B} |",
        "GlobalRank,Domain,TLD,IDN_Domain\n1,a.test,test,a.test\n2,b.test,test,b.test",
        f"image url,URL\n{B}1.png,{A}\n{B}2.png,{B}",
        f"{A},{B}",
        "a.test;b.test",
        f"{A},me@c.test\n{B[:-1]},me@c.test",
        f'<?xml version="1.0"?>\n<urlset><url><loc>{A}</loc></url><url><loc>{B}</loc></url></urlset>',
    ],
)
def test_tables_give_their_column_of_urls(read, text, name):
    seeds = read(text, name)
    assert (list(seeds.urls), seeds.accept, seeds.reject) == ([A, B], [], [])


def test_a_table_may_have_directives_and_paths(read):
    seeds = read(f"{A}x,port\n+http://(it,\n-a.test/y/,old\n{B}y,nature")
    assert [*seeds.urls, *seeds.accept, *seeds.reject] == [f"{A}x", f"{B}y", ("it", None), ("a.test", "/y/")]


@pytest.mark.parametrize(
    ("form", "name", "paths"),
    [
        ("{}", "seeds.txt", ["wiki/Paris,_Texas", "?ids=1,2", "@45.1,9.2,15z", "a;b=1", "a,b"]),
        ("{}", "seeds.csv", ["0,1518,00.html", "1,2.html"]),
        ("{}", "seeds.csv", ["a,b", "", "c"]),
        ('"{}",name', "seeds.csv", ["a,b", "?ids=1,2"]),
        ("{};name", "seeds.csv", ["a,b", "?ids=1,2"]),
        ("{}\tname", "seeds.tsv", ["a,b", "?ids=1,2"]),
    ],
)
def test_urls_keep_their_own_commas(read, form, name, paths):
    urls = [A + path for path in paths]
    for header in ("", form.format("url") + "\n"):
        assert list(read(header + "\n".join(map(form.format, urls)), name).urls) == urls


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no URL"),
        ("url,name\nftp://a.test/,A", "no URL"),
        (f"from,to\n{A},{B}", "columns 1 and 2"),
        (f"{A}?ids=1,2\n{B}?ids=3,4", "may end the URL or belong to it"),
        (f"url,name\n{A}x,y,Port", "line 2: it has more cells"),
        (f'url,name\n{A},"Port\n{B},Marsh', "line 2: a quote is not closed"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_long_lists_keep_their_order_and_their_members(monkeypatch):
    monkeypatch.setattr(compact, "MAX_UNSORTED", 500)
    urls = [f"http://h{n}.test/{n % 7}/" for n in range(3500)]
    seeds = parse_seeds("\n".join(urls[:3200]))
    assert list(seeds.urls) == [url for url in urls if url in seeds] == urls[:3200]


def test_a_password_goes_to_its_origin_and_its_https():
    credentials = read_seeds(
        "http://me:p%40w@a.test/x/ https://me:p@w@b.test/ http://you:1@a.test/y/"
    ).credentials
    mine = {"Authorization": "Basic bWU6cEB3"}
    for url in (f"{A}robots.txt", "https://a.test/", "https://b.test/"):
        assert credentials.headers_for(url) == mine
    assert credentials.headers_for(f"{A}y/z") == {"Authorization": "Basic eW91OjE="}
    for url in (B, "http://a.test:81/", "https://a.test:8443/", "http://www.a.test/"):
        assert not credentials.headers_for(url)


@pytest.mark.parametrize(
    "source",
    [
        "ftp://me:sesame@a.test/",
        "me:sesame@a.test",
        "http://me:sesame/1@a.test/",
        "http://me:sesame#1@a.test/",
        "http://me:sesame sesame@a.test/",
        "http://me:sesame@[/",
    ],
)
def test_no_message_shows_a_password(source, caplog):
    with pytest.raises(InputError) as refusal:
        read_seeds(source)
    read_seeds(f"a.test\n{source}")
    assert "line 2" in caplog.text
    assert "sesame" not in str(refusal.value) + caplog.text + without_logins(source)


def test_what_is_no_password_is_not_hidden():
    text = "https://a.test/@me http://a.test:81 http://[::1]:81/?to=me@a.test +http://(org,a,:81)/ @http://a.test/"
    assert without_logins(text) == text


RSS = f"""<rss><channel><link>{A}</link><image><url>{A}logo</url></image>
<item><title>Herons</title><link>{A}1</link><guid>{A}?p=1</guid><comments>{A}c</comments></item>
<item><guid>{A}2?a&amp;b</guid></item><item><guid isPermaLink="false">{A}3</guid></item></channel></rss>"""
ATOM = f"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="{A}"><link href="/"/>
<entry><link rel="edit" href="e"/><link href="1"/></entry>
<entry><link rel="alternate" href="2?a&amp;b"/></entry></feed>"""
RDF = f"""<rdf:RDF xmlns:rdf="r" xmlns="http://purl.org/rss/1.0/">
<item><link>{A}1</link></item><item><link>{A}2?a&b</link></item></rdf:RDF>"""
SITEMAP = f"""\ufeff <?xml version="1.0"?><?xml-stylesheet href="s.xsl"?><!-- made --><urlset xmlns:image="i">
<url><image:image><image:loc>{A}i</image:loc></image:image><loc> {A}1 </loc></url>
<url><loc><![CDATA[{A}2?a&b]]></loc></url></urlset>"""


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("text", [RSS, ATOM, RDF, SITEMAP, f"\ufeff{A}1\r\n\r\n{A}2?a&b"])
def test_sitemaps_and_feeds_list_their_entries_alone(text, pack):
    assert is_sitemap_or_feed(body := pack(text.encode()))
    assert list(read_sitemap(SitemapFile(f"{B}map", body)).anchors) == [f"{A}1", f"{A}2?a&b"]


@pytest.mark.parametrize(
    "body", [b"", b"<!doctype html><p>&lt;rss>", b"See http://a.test/", b"<svg/>", b"\x1f\x8b."]
)
def test_other_files_are_no_listings(body):
    assert not is_sitemap_or_feed(body)


def test_a_listing_speaks_for_its_own_domain_or_else_for_its_pages():
    own = "https://www.a.test/x/1"
    assert reaches_of_sitemap("http://feeds.a.test/f", [own, B, "http://a.test:81/"]) == [Reach(own)]
    assert reaches_of_sitemap("http://service.test/f", [own]) == [Reach(own, is_page=True)]


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [
        ("<pubDate>Fri, 02 Jan 1970 01:00:00 +0100</pubDate>", 86_400),
        ("<pubDate>2 Jan 1970 00:00 GMT</pubDate>", 86_400),
        ("<dc:date>1970-01-02T00:00:00Z</dc:date>", 86_400),
        ("<pubDate>2 Jan 1970 00:00 GMT</pubDate><atom:updated>1970-01-03T00:00:00Z</atom:updated>", 172_800),
        ("<pubDate>soon</pubDate>", None),
    ],
)
def test_an_rss_item_has_its_date(fields, seconds):
    feed = f'<rss xmlns:dc="urn:dc" xmlns:atom="urn:atom"><item><link>{A}1</link>{fields}</item></rss>'
    assert read_sitemap(SitemapFile(f"{A}feed", feed.encode())).dates.get(f"{A}1") == seconds


LLMS_TXT = f"""# Birds

> Notes on birds. ![logo]({A}logo.png)

## Docs
- [The *heron*]({A}heron_(grey).md "Title"): see also [gulls]({A}gulls.md)
    * **[Owls](<{A}owls.md>)**
- Terns: {A}terns.

```
curl {A}api
```
"""
LISTED = [f"{A}heron_(grey).md", f"{A}owls.md", f"{A}terns"]


@pytest.mark.parametrize("text", [LLMS_TXT, "\ufeff" + LLMS_TXT.replace("\n", "\r\n")])
def test_an_llms_txt_lists_the_first_link_of_each_line(text, tmp_path):
    body = text.encode()
    assert is_sitemap_or_feed(body, f"{A}LLMS.txt?v=2")
    assert not any(is_sitemap_or_feed(body, A + name) for name in ("README.md", "llms-full.txt"))
    assert not is_sitemap_or_feed(b"<!DOCTYPE html>" + body, f"{A}llms.txt")
    anchors = read_sitemap(SitemapFile(f"{A}llms.txt", body)).anchors
    assert list(anchors) == LISTED
    assert anchors[LISTED[0]][:2] == ("The heron", "see also gulls")
    (saved := tmp_path / "llms (1).txt").write_bytes(body)
    assert list(read_seeds(str(saved)).urls) == LISTED
    saved.write_bytes(body + b"- [Guide](guide.md)")
    with pytest.raises(InputError, match=r"relative link 'guide\.md'"):
        read_seeds(str(saved))
