"""Which links are put last as copies."""

import random
import sqlite3

import pytest
from harness import Reply
from hypothesis import given
from hypothesis import strategies as st

from tucuxi_scrapy.frontier.base import Link, Outcome, State
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.strategies.copies import CopyDetector
from tucuxi_scrapy.web.html.fingerprints import resemblance, sentence_sketch
from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.urls.variants import recency, variants_of

A = "http://a.test"
NAMES = [f"topic-{letter}" for letter in "abcdefghij"]


def text(key, sentences=20):
    rng = random.Random(key)
    return "".join(f"The bird lines nest {rng.random()} with a feather. " for _ in range(sentences))


def order(pages, seed="/", canonical=lambda path: None):
    """Crawls paths that map to the keys of their texts. The seed links to all, which wait in that order."""
    frontier, fetched = SqliteFrontier(sqlite3.connect(":memory:")), []
    frontier.add([Link(A + seed)])
    while lease := frontier.lease():
        detector, path = CopyDetector(frontier), lease.link.url.removeprefix(A)  # it keeps nothing itself
        if lease.link.depth and (priority := detector.lowered_priority(lease.link)) is not None:
            frontier.finish(lease, Outcome(State.WAITING, priority=priority))
            continue
        links = [] if fetched else [A + each for each in pages]
        sketch = sentence_sketch(parse_html(A, text(pages.get(path, path))))
        notes = detector.learn(lease.link, sketch, canonical(path), links)
        frontier.finish(lease, Outcome(State.FETCHED, links=[Link(url, 0, 1) for url in links], notes=notes))
        fetched.append(path)
    assert sorted(fetched) == sorted({seed, *pages})  # none is dropped
    return fetched[1:]


def versions(*folders):
    return {f"/docs/{folder}{name}": name for name in NAMES for folder in folders}


@pytest.mark.parametrize("current", ["latest/", "stable/"])
def test_a_named_version_goes_first_before_any_copy_is_fetched(current):
    assert order(versions("1.9/", "2.0/", current))[:10] == list(versions(current))


@pytest.mark.parametrize(
    ("folders", "current", "most_copies"),
    [
        (["1.2/", "next/", ""], "", 2),
        (["v1.9/", "v1.10/", "v2.0-rc1/"], "v1.10/", 1),
        (["14/", "15/", "current/"], "current/", 2),
        (["2/", "3/"], "3/", 3),
    ],
)
def test_other_versions_are_confirmed_by_a_few_copies(folders, current, most_copies):
    assert set(versions(current)) <= set(order(versions(*folders))[: 10 + most_copies])


def test_the_front_pages_of_old_versions_go_last_too():
    fronts = dict.fromkeys(("/docs/1.0/", "/docs/1.1/", "/docs/latest/"), "front")
    assert order(versions("latest/") | fronts | {"/about": "about"})[10:12] == ["/docs/latest/", "/about"]


def test_notes_on_releases_are_no_versions_of_one_page():
    pages = {f"/releases/{name}/": name for name in ("latest", "1.0", "1.1", "1.2")} | {"/about": "about"}
    assert order(pages) == list(pages)


def test_the_seeds_version_is_the_current_one():
    first = order(versions("", "latest/", "1.0/", "2.0/"), seed="/docs/1.0/")[:10]
    assert first == list(versions("1.0/"))


def test_the_canonical_version_beats_the_highest():
    fetched = order(versions("2.0/", "3.0/"), canonical=lambda path: A + path.replace("3.0", "2.0"))
    assert set(versions("2.0/")) <= set(fetched[:11])


def test_a_page_that_only_old_versions_have_goes_once_before_the_copies():
    removed = {f"/docs/{folder}/removed": "removed" for folder in ("1.0", "1.1")}
    fetched = order(versions("2.0/", "1.1/", "1.0/") | removed | {"/about": "about"})
    assert fetched[11:13] == ["/about", "/docs/1.1/removed"]
    assert fetched[13] not in removed


@pytest.mark.parametrize("twin", ["/en/{}", "/{}/print", "/{}?replytocom=7", "/{}/?view=1.2"])
def test_any_kind_of_twin_is_learned(twin):
    plain = "/{}/" if "/" in twin[3:] and not twin.startswith("/en") else "/{}"
    pages = {form.format(name): name for name in NAMES for form in (plain, twin)}
    assert {plain.format(name) for name in NAMES} <= set(order(pages)[:13])


@pytest.mark.parametrize(
    "forms",
    [
        ["/en/{}", "/fr/{}"],
        ["/blog/2023/05/{}", "/blog/2024/05/{}", "/blog/2024/06/{}"],
        ["/book/1.1/{}", "/book/1.2/{}", "/book/2.1/{}"],
        ["/lessons/1/{}", "/lessons/2/{}"],
        ["/{}", "/{}?page=2"],
        ["/journal/current/new-{}", "/journal/v12/{}"],
    ],
)
def test_twins_with_other_texts_keep_their_order(forms):
    pages = {path: path for name in NAMES for path in (form.format(name) for form in forms)}
    assert order(pages) == list(pages)


def test_a_rule_that_stops_holding_is_refuted():
    names = [f"topic-{n}" for n in range(200)]
    pages = {
        f"/{language}/{name}": name if n < 3 else language + name
        for n, name in enumerate(names)
        for language in ("en", "fr")
    }
    assert order(pages).index("/fr/topic-100") < 200


def test_resemblance_follows_the_share_of_sentences():
    def of(other):
        return resemblance(*(sentence_sketch(parse_html(A, each)) for each in (text(0, 100), other)))

    assert of(text(0, 100)) == 1
    assert of(text(0, 90) + text(1, 10)) > 0.6
    assert of(text(1, 100)) < 0.1


def test_versions_are_ordered_by_recency():
    names = ["next", "3.0-beta", "1.9", "r1.10.2", "2.x", "", "latest", "stable"]
    assert sorted(set(names), key=recency) == names


@given(st.text("ab1./?&=", max_size=20))
def test_a_folder_can_be_put_back(path):
    url = f"{A}/{path}"
    assert all(each.with_name(each.name) == url for each in variants_of(url) if each.is_folder)


def serve_manual(web):
    for path, name in versions("1.0/", "1.1/", "2.0/").items():
        twins = [f"../{folder}/{name}" for folder in ("1.0", "1.1", "2.0")]
        menu = "".join(f'<a href="{link}">bird</a> ' for link in (*twins, *NAMES))
        web.pages[A + path] = Reply(f"<title>Birds</title><nav>{menu}</nav><p>{text(name)}</p>")
    web.pages[f"{A}/"] = Reply('<a href="/docs/2.0/topic-a">birds</a>')


@pytest.mark.parametrize("strategy", ["concepts", "breadth"])
def test_a_resumed_crawl_fetches_the_current_version_first_and_then_the_rest(web, tucuxi, strategy):
    serve_manual(web)
    for limit in (5, 100):
        tucuxi.crawl(A, strategy=strategy, max_pages=limit)
    assert {A + path for path in versions("2.0/")} <= set(web.asked()[:13])
    assert sorted(web.asked()) == sorted(web.pages)


def test_workers_share_what_they_learn_of_copies(web, tucuxi, redis):
    serve_manual(web)
    for job, limit in (("first", 6), ("second", 13)):
        tucuxi.crawl(A, job=job, max_pages=limit, settings={"REDIS_URL": redis.url})
    assert {A + path for path in versions("2.0/")} <= set(web.asked())
