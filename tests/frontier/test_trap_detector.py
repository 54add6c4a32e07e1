import sqlite3
from collections import Counter
from datetime import date, timedelta
from hashlib import sha256

import pytest
from harness import page

from tucuxi_scrapy.frontier.base import Link, Outcome, State
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.frontier.trap_detector import TrapDetector
from tucuxi_scrapy.web.html.fingerprints import text_fingerprint
from tucuxi_scrapy.web.html.page import parse_html

HOME = "http://a.it/"


def crawl(site, first, **options):
    """`site` gives the text and links of a URL."""
    frontier = SqliteFrontier(sqlite3.connect(":memory:"), clock=lambda: 1.8e9)
    detector, fetched, cut = TrapDetector(frontier, **options), [], Counter()
    frontier.add([Link(first)])
    while lease := frontier.lease():
        link = lease.link
        if reason := detector.refusal(link):
            cut[reason.partition(":")[0]] += 1
            frontier.finish(lease, Outcome(State.FAILED))
            continue
        text, urls = site(link.url)
        body = page(*urls, text=text).body
        parsed = parse_html(link.url, body)
        links = [Link(url, 0, link.depth + 1, link.url) for url in parsed.links]
        compared = detector.site_to_compare(link, len(body))
        fingerprint = compared and text_fingerprint(parsed, compared)
        notes = detector.learn(link, fingerprint, is_compared=bool(compared))
        frontier.finish(lease, Outcome(State.FETCHED, links=links, notes=notes))
        fetched.append(link.url)
        assert len(fetched) < 6000
    return fetched, cut


def numbered(address, text, children):
    numbers = {address(0): 0}

    def site(url):
        found = {address(child): child for child in children(numbers[url])}
        numbers.update(found)
        return text(numbers[url]), found

    return site, address(0)


def token(n):
    return sha256(str(n).encode()).hexdigest()[:12]


def name(n):
    return token(n).translate(str.maketrans("0123456789", "ghijklmnop"))


def several(n):
    return range(5 * n + 1, 5 * n + 6)


def facets(n):
    return HOME + "shop?" + "&".join(f"{key}={name(n // 4**i % 4)}" for i, key in enumerate("abcdefghi"))


@pytest.mark.parametrize(
    ("address", "text"),
    [
        (lambda n: f"{HOME}?page={n}", lambda n: f"Page {n}"),
        (lambda n: f"{HOME}?page={n}", lambda n: f"Page {n} " + "of the same old words " * 1200),
        (lambda n: f"{HOME}x/{token(n)}", lambda n: f"Record {token(n)}"),
        (lambda n: f"{HOME}x/{name(n)}", lambda n: "Nothing here"),
        (lambda n: f"{HOME}d/{n}", lambda n: f"No events on {date(2000, 1, 1) + timedelta(n):%A %d %B %Y}"),
        (facets, lambda n: f"Shoes for {facets(n)}"),
        (lambda n: f"http://s{n}.a.it/", lambda n: f"Site {n}"),
        (lambda n: f"http://{name(n)}.parked.it/", lambda n: f"Welcome to {name(n)}.parked.it"),
        (
            lambda n: f"{HOME}?page={n}",
            lambda n: f"Page {n}, made at 10:{n % 60}:17 in 0.{n} s, visitor {7 * n}",
        ),
    ],
)
def test_a_generator_is_cut(address, text):
    fetched, cut = crawl(*numbered(address, text, several))
    assert len(fetched) < 450
    assert [kind.split()[0] for kind in cut] == ["endless"]


@pytest.mark.parametrize("form", ["cal/{}/{:02}", "cal?year={}&month={}", "cal?d={}-{:02}-01"])
@pytest.mark.parametrize(("text", "months"), [(lambda n: "No events", 36), (name, 132)])
def test_a_calendar_is_cut(form, text, months):
    calendar = numbered(lambda n: HOME + form.format(2027 + n // 12, n % 12 + 1), text, lambda n: [n + 1])
    fetched, cut = crawl(*calendar)
    assert (len(fetched), cut) == (months, {"calendar": 1})


@pytest.mark.parametrize(
    ("address", "text"),
    [
        (lambda n: f"{HOME}item/{n}", lambda n: f"Buy the {name(n)} for {n} euros"),
        (lambda n: f"{HOME}photo/{n}", lambda n: f"Photo {n} <img src='/{n}.jpg'>"),
        (lambda n: f"{HOME}{2026 - n // 12}/{n % 12 + 1:02}/", name),
        (lambda n: f"http://{name(n)}.blogs.it/", lambda n: f"The blog of {name(n)}, on {name(-n)}"),
        (lambda n: f"{HOME}tides/{n}", lambda n: " ".join(f"{n * k % 977 / 100:.2f} m" for k in range(3, 9))),
    ],
)
def test_real_pages_are_all_fetched(address, text):
    fetched, cut = crawl(*numbered(address, text, lambda n: [m for m in several(n) if m < 700]))
    assert (len(fetched), cut) == (700, {})


def test_a_dull_index_beside_a_trap_is_followed_to_its_end():
    def site(url):
        kind, _, number = url.removeprefix(HOME).partition("/")
        n = int(number or 0)
        return {
            "": ("Home", ["/trap/0", "/list/0"]),
            "trap": (f"Page {n}", [f"/trap/{m}" for m in several(n)]),
            "list": (f"Page {n}", [f"/list/{min(n + 1, 399)}", f"/item/{n}"]),
            "item": (name(n), []),
        }[kind]

    kinds = Counter(url.split("/")[3] for url in crawl(site, HOME)[0])
    assert (kinds["list"], kinds["item"]) == (400, 400)
    assert kinds["trap"] < 320


def test_a_budget_holds_with_content_traps_off():
    fetched, cut = crawl(*numbered(lambda n: f"{HOME}{n}", str, several), budget=400, content_traps=False)
    assert (len(fetched), [*cut]) == (400, ["over the host's budget"])


def test_subdomains_that_lead_to_more_share_a_budget_but_those_that_their_service_lists_do_not():
    wildcard = numbered(lambda n: f"http://{name(n)}.example.co.uk/", lambda n: name(-n), several)
    fetched, cut = crawl(*wildcard, budget=5)
    assert (len(fetched), [*cut]) == (1006, ["over the domain's budget"])
    listed = numbered(
        lambda n: f"http://{name(n)}.example.co.uk/", lambda n: name(-n), lambda n: range(1500 * (not n))
    )
    assert len(crawl(*listed, budget=5)[0]) == 1500
