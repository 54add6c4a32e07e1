import pytest
from hypothesis import given
from hypothesis import strategies as st

from tucuxi_scrapy.web.http.headers import read_directives, retry_after
from tucuxi_scrapy.web.http.robots import MAX_BYTES, RobotsRules

ALL = b"User-agent: *\n"
CLOSED = ALL + b"Disallow: /\n"


@pytest.mark.parametrize(
    ("body", "path", "allowed"),
    [
        (b"", "/", True),
        (b"\xef\xbb\xbf" + CLOSED, "/", False),
        (CLOSED.replace(b"\n", b"\r"), "/", False),
        (CLOSED, "/robots.txt", True),
        (CLOSED + b"User-agent: tu\nUser-agent: tucuxi-news\nAllow: /", "/", False),
        (CLOSED + b"User-agent: TUCUXI/1.0\nDisallow:", "/", True),
        (
            b"User-agent: tucuxi\nDisallow: /a\n" + ALL + b"Allow: /\nUser-agent: tucuxi\nDisallow: /b",
            "/b",
            False,
        ),
        (CLOSED + b"Allow: /a/index.html", "/a/", False),
        (CLOSED + b"Allow: /a/index.html", "/a/index.html", True),
        (ALL + "Disallow: /città # no".encode(), "/citt%C3%A0", False),
        (ALL + b"Disallow: /citt\xe0", "/citt%E0", False),
        (ALL + b"Disallow: /a|b", "/a%7Cb", False),
        (ALL + b"Disallow: /" + b"*a" * 50 + b"b$", "/" + "a" * 200, True),
    ],
)
def test_paths(body, path, allowed):
    assert RobotsRules(body).allows("http://a.org" + path) is allowed


def test_a_line_cut_by_the_size_limit_is_dropped():
    body = (CLOSED + b"#").ljust(MAX_BYTES - len(b"\nAllow: /a")) + b"\nAllow: /abcdef\n"
    assert not RobotsRules(body).allows("http://a.org/abx")


@pytest.mark.parametrize(
    ("lines", "delay"),
    [
        (b"Crawl-delay: 0.5", 0.5),
        (b"Crawl-delay: 2\nRequest-rate: 10/1m", 6),
        (b"Crawl-delay: 9999", 300),
        (b"Crawl-delay: nan\nCrawl-delay: -1\nRequest-rate: 0/5", 0),
        (b"Crawl-delay: 1\nUser-agent: other\nCrawl-delay: 60", 1),
    ],
)
def test_delay(lines, delay):
    assert RobotsRules(ALL + lines).delay == delay


@pytest.mark.parametrize(
    ("window", "hour", "wait"),
    [
        (b"0600-0845", 5, 1),
        (b"0600-0845", 7, 0),
        (b"06:00 - 08:00", 8, 22),
        (b"2300-0200", 1, 0),
        (b"2300-0200", 3, 20),
        (b"0000-2359", 23.999, 0),
        (b"soon", 3, 0),
    ],
)
def test_visit_time(window, hour, wait):
    assert RobotsRules(ALL + b"Visit-time: " + window).wait_for_visit((48 + hour) * 3600) == wait * 3600


LINES = [
    *(b"User-agent: " + agent for agent in (b"*", b"tucuxi", b"other")),
    *(b"Disallow: " + path for path in (b"", b"/", b"/a", b"/\xe0", b"/\xc3\xa0")),
    b"Allow: /a",
    b"Crawl-delay: 3",
    b"Visit-time: 0100-0200",
    b"Sitemap: http://a.org/map.xml",
]


@given(st.lists(st.sampled_from(LINES)))
def test_the_stored_text_says_the_same(lines):
    def meaning(rules):
        allowed = [rules.allows(f"http://a.org/{path}") for path in ("", "a", "%E0", "%C3%A0")]
        return rules, allowed, rules.delay, rules.sitemaps, rules.wait_for_visit(0)

    rules = RobotsRules(b"\n".join(lines))
    assert meaning(RobotsRules(rules.text.encode())) == meaning(rules)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["NONE"], (True, True)),
        (["noindex nofollow"], (True, True)),
        (["otherbot: noindex, nofollow", "noindex"], (True, False)),
        (["otherbot: noindex, Tucuxi: nofollow"], (False, True)),
        (["max-image-preview: none, max-snippet:-1, nofollow"], (False, True)),
        (["unavailable_after: 25 Jun 2030 15:00:00 GMT, noindex"], (True, False)),
        (["unavailable_after: 2030-06-25T15:00:00+01:00, noindex"], (True, False)),
    ],
)
def test_directives(values, expected):
    assert read_directives(values) == expected


def test_retry_after():
    date = "Thu, 01 Jan 1970 00:02:00 GMT"
    assert retry_after(" 30 ", 0, None) == 30
    assert retry_after("9" * 500, 0, None) == 86_400
    assert retry_after(date, 20, "nonsense") == 100
    assert retry_after(date, 5000, "Thu, 01 Jan 1970 00:01:00 GMT") == 60
    assert retry_after(date, 5000, None) == 0
    assert retry_after("-5", 0, None) is None
