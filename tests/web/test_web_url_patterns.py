"""The patterns of `include` and `exclude`."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.urls.normalising import normalise
from tucuxi_scrapy.web.urls.patterns import UrlPatterns


def matches(pattern, url):
    return UrlPatterns(include=pattern).refusal(normalise(url)) is None


@pytest.mark.parametrize(
    ("pattern", "url", "expected"),
    [
        ("/docs/*", "http://a.test/docs/", True),
        ("/docs/*", "http://a.test/old/docs/a", False),
        ("/docs", "http://a.test/docs/a", False),
        ("/Docs/*", "http://a.test/docs/a", False),
        ("*.pdf", "http://a.test/a.pdf", True),
        ("*.pdf", "http://a.test/a.pdf?v=1", False),
        ("/a?b=*", "http://a.test/a?b=1", True),
        ("/a?", "http://a.test/ab", False),
        ("*?*", "http://a.test/why%3F", False),
        ("/a/b", "http://a.test/a%2fb", False),
        ("/a%2Fb", "http://a.test/a%2fb", True),
        ("*[1]*", "http://a.test/?a[1]=2", True),
        ("*2024*", "http://a.test/May 24", False),
        ("/May%2024", "http://a.test/May 24", True),
        ("/100%", "http://a.test/100%", True),
        ("/a%2Cb", "http://a.test/a,b", True),
        ("/città/*", "http://a.test/citt%c3%a0/a", True),
        ("/citt%c3%a0/*", "http://a.test/città/a", True),
        ("/citta\u0300/*", "http://a.test/città/a", True),
        ("*/鳥/*", "http://a.test/鳥/a", True),
        ("*q=%e0", "http://a.test/?q=%E0", True),
        ("*q=%e1", "http://a.test/?q=%E0", False),
        ("HTTP://A.test", "http://a.test/", True),
        ("https://a.test/*", "http://a.test/", False),
        ("http*://*.a.test/*", "https://www.a.test/b", True),
        ("*://Bücher.test:81/*", "http://xn--bcher-kva.test:81/a", True),
        ("*xn--bcher-kva.test*", "http://bücher.test/a", True),
    ],
)
def test_a_pattern_matches_urls_as_people_read_them(pattern, url, expected):
    assert matches(pattern, url) is expected


@given(st.text("ab*", max_size=8), st.text("ab", max_size=10))
def test_a_star_is_any_run_of_characters(pattern, path):
    expected = re.fullmatch(pattern.replace("*", ".*"), path)
    assert matches(f"/{pattern}", f"http://a.test/{path}") == bool(expected)


def test_many_stars_cause_no_backtracking():
    assert not matches("/" + "*a" * 500 + "*b*", "http://a.test/" + "a" * 100_000)


def test_exclude_wins_and_is_named():
    patterns = UrlPatterns("/a/* /b/*", "*.pdf")
    assert [patterns.refusal(f"http://a.test/{path}") for path in ("b/1", "b/1.pdf", "c")] == [
        None,
        "it matches the exclude pattern *.pdf",
        "it matches no include pattern",
    ]


@pytest.mark.parametrize(
    "text", ["docs/*", "a.test/docs/*", r".*\.pdf", r"/a\d+", "/a/*,/b/*", "/a/*, /b/*", "*.pdf,*.doc"]
)
def test_what_could_never_match_is_refused(text):
    with pytest.raises(InputError, match="The exclude pattern"):
        UrlPatterns(exclude=text)
