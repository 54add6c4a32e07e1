"""Seeds and thesauri by URL and inline."""

import gzip
import ssl
from pathlib import Path

import pytest
import trustme
from harness import Reply, Web, page, redirect

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.thesaurus.reading import read_thesaurus
from tucuxi_scrapy.web.http import download
from tucuxi_scrapy.web.seeds.files import read_seeds

THESAURI = Path(__file__).parents[2] / "examples/thesauri"
SEEDS = "a.test\n+b.test\n-http://a.test/x/\n"
SKOS = """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
<#a> s:prefLabel "sea bird"@en . <#b> s:prefLabel "gull"@en; s:broader <#a> . <#c> s:prefLabel "ship"@en ."""


@pytest.fixture(autouse=True)
def _proxy(web, monkeypatch):
    monkeypatch.setenv("http_proxy", web.origin)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_seeds_are_the_same_however_they_are_given(web, tmp_path):
    (tmp_path / "s.txt").write_text(SEEDS)
    web.pages[f"{web.origin}/s"] = redirect("/t")
    web.pages[f"{web.origin}/t"] = Reply(SEEDS.encode("utf-16"))
    for source in (str(tmp_path / "s.txt"), SEEDS, " ".join(SEEDS.split()), f"@{web.origin}/s"):
        seeds = read_seeds(source)
        assert [*seeds.urls, *seeds.accept, *seeds.reject] == [
            "http://a.test/",
            ("b.test", None),
            ("a.test", "/x/"),
        ]
    assert web.hits[0].headers["User-Agent"].startswith("tucuxi/")


@pytest.mark.parametrize("name", ["harbour.ttl", "wetland.csv", "wetland.txt"])
def test_a_thesaurus_is_the_same_by_url(web, name):
    url = f"http://lists.test/{name}?raw=1"
    web.pages[url] = Reply((THESAURI / name).read_bytes())
    assert read_thesaurus(url) == read_thesaurus(str(THESAURI / name))


@pytest.mark.parametrize("name", ["wetland.csv", "wetland.txt"])
def test_a_thesaurus_is_the_same_inline(name):
    assert read_thesaurus((THESAURI / name).read_text("utf-8")) == read_thesaurus(str(THESAURI / name))


def test_a_branch_by_url(web, tmp_path):
    (tmp_path / "t.ttl").write_text(SKOS)
    web.pages["http://lists.test/t"] = Reply(SKOS, headers={"Content-Type": "text/turtle"})
    branch = read_thesaurus("http://lists.test/t#sea%20bird")
    assert branch == read_thesaurus(f"{tmp_path}/t.ttl#sea bird") != read_thesaurus("http://lists.test/t")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "HTTP 404"),
        (redirect("/s"), "too often"),
        (redirect("file:///seeds.txt"), "not an http"),
        (Reply(gzip.compress(b"a" * 5000), headers={"Content-Encoding": "gzip"}), "larger than"),
        (Reply(SEEDS, wait=5), "too long"),
        (page(), "line 1"),
    ],
)
def test_a_failed_download_names_its_cause(web, monkeypatch, reply, cause):
    monkeypatch.setattr(download, "MAX_BYTES", 1000)
    if cause == "too long":
        monkeypatch.setattr(download, "TIMEOUT", download.aiohttp.ClientTimeout(total=0.1))
    web.pages["http://lists.test/s"] = reply
    with pytest.raises(InputError, match=rf"http://lists\.test/s.*{cause}"):
        read_seeds("@http://lists.test/s")


def test_certificates_are_checked():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with Web(tls) as web, pytest.raises(InputError, match="certificate is not valid"):
        read_seeds(f"@{web.origin}/s")


@pytest.mark.parametrize("direct", ["127.0.0.1", ""])
def test_a_public_host_cannot_redirect_to_a_private_one(web, monkeypatch, direct):
    monkeypatch.setenv("no_proxy", direct)
    web.pages["http://lists.test/s"] = redirect(f"{web.origin}/private")
    with pytest.raises(InputError, match="private address"):
        read_seeds("@http://lists.test/s")
    assert web.asked() == ["http://lists.test/s"]


@pytest.mark.parametrize("command", ["crawl", "cluster"])
def test_a_public_list_opens_no_private_address(web, tucuxi, tmp_path, command):
    web.pages["http://lists.test/s"] = Reply(f"http://a.test/\n{web.origin}/private")
    web.pages["http://a.test/"] = page()
    words = tucuxi.crawl_words("@http://lists.test/s", spider="national")[1:]
    tucuxi.run(command, *words, *(["--workers=2"] if command == "cluster" else []))
    assert set(web.asked(robots=True)) == {
        "http://lists.test/s",
        "http://a.test/robots.txt",
        "http://a.test/",
    }
    assert "private address" in str(tucuxi.failures(*tmp_path.glob("job/worker-*")))
