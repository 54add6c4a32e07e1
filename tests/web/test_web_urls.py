from collections import deque

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from w3lib.url import safe_url_string

from tucuxi_scrapy.web.urls.hosts import is_internal_host, is_public_address
from tucuxi_scrapy.web.urls.normalising import host_of, normalise, origin_of, respell
from tucuxi_scrapy.web.urls.traps import trap_in


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("../c?b=2&a=1#top", "http://a.org/c?b=2&a=1"),
        ("HTTPS://me:secret@B.org:443", "https://b.org/"),
        ("/%7euser/%c3%a0/à/%2f", "http://a.org/~user/%C3%A0/%C3%A0/%2F"),
        ("/a|b^[c]?d|[]", "http://a.org/a%7Cb%5E%5Bc%5D?d%7C%5B%5D"),
        ("/100%?", "http://a.org/100%25"),
        ("//città.it/@me", "http://xn--citt-3na.it/@me"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("file:///tmp/x", None),
        ("javascript:go()", None),
        ("http://[oops", None),
        ("http://a.org:port/", None),
    ],
)
def test_normalise(link, expected):
    assert normalise(link, "http://a.org/b/") == expected


PIECES = [
    *"/\\?#@:.%|^[]{}`'\"<> \t\0;&=+~_aZ09éß\ud800",
    "%2e",
    "%2E",
    "%41",
    "%7c",
    "%25",
    "..",
    "xn--",
    "::1",
]


@settings(max_examples=600)
@given(st.sampled_from(["", "/", "?", "//", "https://a"]), st.lists(st.sampled_from(PIECES), max_size=10))
def test_a_normalised_url_is_not_changed_again(start, pieces):
    if url := normalise(start + "".join(pieces), "http://a.org/b/"):
        assert normalise(url) == url
        assert safe_url_string(url) == url


def test_origin_and_host():
    assert origin_of("https://a.org:8080/b/c") == "https://a.org:8080"
    assert origin_of("http://a/") == "http://a"
    assert host_of("https://a.org:8080/b:c") == "a.org"
    assert host_of("http://[::1]:81/") == "::1"


def test_addresses():
    internal = """127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 0.0.0.0 240.0.0.1
        :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1
        64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2a00::5efe:a00:1
        localhost LOCALHOST. a.localhost 127.0.0.1."""
    for host in internal.split():
        assert is_internal_host(host), host
        assert not is_public_address(host), host
    for address in ("93.184.216.34", "2a00:1450::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"):
        assert is_public_address(address)
        assert not is_internal_host(address)
    assert not is_internal_host("localhost.example.org")


@pytest.mark.parametrize(
    ("links", "most"),
    [
        ("a/", 5),
        ("a/ b/", 40),
        ("a/ b/ c/", 300),
        ("a/ b/ c/ d/", 900),
        ("1/ 2/ 3/", 400),
        ("a/x.html b/x.html c/x.html", 400),
        ("a/b/ c/d/", 100),
    ],
)
def test_relative_links_run_out(links, most):
    queue, pages = deque(["http://a.org/"]), 0
    while queue and pages <= most:
        page = queue.popleft()
        pages += 1
        queue += [url for link in links.split() if not trap_in(url := normalise(link, page))]
    assert pages <= most


@pytest.mark.parametrize(
    "path",
    [
        "/owl/owl/blob/main/owl/core/engine.py",
        "/2011/11/11/11/story/",
        "/news/2020/01/01/news/",
        "/en/news/en/news/",
        "/docs/a/docs/b/docs/",
        "/tiles/0/0/0/0/0.png",
        "/find?tag=a&tag=b&tag=c&tag=d&&&&&",
    ],
)
def test_real_urls_are_no_traps(path):
    assert trap_in("http://a.org" + path) is None


@pytest.mark.parametrize(
    "path", ["/" + "x" * 2100, "/" + "/".join(map(str, range(25))), "/?" + "a=1&" * 4, "/?next=%252525252F"]
)
def test_traps(path):
    assert trap_in("http://a.org" + path)


@given(
    st.sampled_from(["", "http://a.org", "https://xn--a.b-c.it", "http://0x7f.1", "http://a.0x", "http:/"]),
    st.text("/.aZ0_~,(-", max_size=8),
    st.sampled_from(["http://b.org/x/y", "https://b.org:8080/", "http://me@b.org/"]),
)
def test_the_short_cut_for_simple_links_agrees_with_the_parser(origin, path, base):
    assert respell(f"{origin}/{path}", base) == respell(f" {origin}/{path}", base)
