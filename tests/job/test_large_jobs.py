"""What makes a large job quick to read gives the same answers as reading all of it."""

import random
from collections import Counter

import pytest
from harness import make_job
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tucuxi_scrapy.job.connections import LOG_NAME
from tucuxi_scrapy.job.features import FinalScore, ScoreParts
from tucuxi_scrapy.job.history import PageChange
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.results import open_results
from tucuxi_scrapy.operations.views.report import build_report
from tucuxi_scrapy.tables import browsing
from tucuxi_scrapy.tables.browsing import ROWS, TableOptions
from tucuxi_scrapy.tables.text_keys import collation_key, collation_prefix
from tucuxi_scrapy.web.http.content import Content

# With marks that combine or change places, ligatures, and what numbers are made of.
LETTERS = 'aAbéE æß"-.,019½яЯ東か\u3099\u1100\u1161\u11a8\u0301\u0e38\u0e48क\u093c'
HOSTS = ("a.test", "a.test.org", "a.test:8080", "a.test0", "b", "[::1]")


def row(url, **columns):
    return {"url": url, "status": 200, "depth": 0, "fetched_at": "2025-01-01"} | columns


@settings(max_examples=500)
@given(st.text(LETTERS), st.text(LETTERS))
@example("a 1,", "000")
@example("aか", "\u3099")
@example("a\u0e48\u0e48", "\u0e38")
def test_a_texts_key_begins_with_the_prefix_of_its_start(start, rest):
    assert (collation_key(start + rest) or "").startswith(collation_prefix(start))


@pytest.mark.parametrize("sign", "+-")
def test_pages_are_sorted_as_if_every_title_had_been_compared(tmp_path, monkeypatch, sign):
    monkeypatch.setattr(browsing, "SAMPLE_STEP", 3)
    chance = random.Random(0)
    titles = ["".join(chance.choices(LETTERS, k=chance.randrange(20))) or None for _ in range(1500)]
    rows = [row(f"http://{'ab'[n % 2]}.test/{n}", title=title) for n, title in enumerate(titles)]
    in_order = sorted(
        (each for each in rows if each["title"]),
        key=lambda each: collation_key(each["title"]),
        reverse=sign == "-",
    )
    in_order += [each for each in rows if not each["title"]]
    with Job(make_job(tmp_path, rows)) as job:
        for search, start in [("", 0), ("", 300), ("", 1400), ("b.test", 0), ("b.test", 100)]:
            found = job.find_pages({"url": str, "title": str}, TableOptions(search, f"{sign}title", start))
            expected = [each["url"] for each in in_order if search in each["url"]]
            assert [each["url"] for each in found.rows] == expected[start : start + ROWS]


@pytest.mark.parametrize("count", [1, 3])
def test_counts_agree_with_the_rows(tmp_path, count):
    chance = random.Random(count)

    def rows():
        for _ in range(300):
            yield row(
                f"{chance.choice(['http', 'https'])}://{chance.choice(HOSTS)}/{chance.randrange(40) or ''}",
                score=chance.choice([None, 0.2, 0.5, 0.9]),
                relevant=chance.choice([None, None, True, False]),
                kind=chance.choice(["content", "listing"]),
            )

    with Jobs([make_job(tmp_path / str(n), rows()) for n in range(count)]) as jobs:
        pages = [(page["url"].split("/")[2], page["relevant"]) for page in jobs.pages()]
        relevant = Counter(site for site, is_relevant in pages if is_relevant)
        assert jobs.count_pages_by_site() == Counter(site for site, _ in pages)
        assert jobs.count_relevant_by_site() == relevant
        assert (jobs.count_pages(), jobs.count_relevant()) == (len(pages), relevant.total())
        assert build_report(jobs).sections[0].total == len(pages) > 200


def test_an_empty_job_has_no_sites(tmp_path):
    with Jobs([make_job(tmp_path, [])]) as jobs:
        assert jobs.count_pages_by_site() == jobs.count_relevant_by_site() == {}


def test_a_link_is_found_by_its_whole_url(tmp_path):
    with JobWriter(tmp_path) as job:
        job.add_links("http://a.test/", ["http://a.test/10", "http://b.test/?to=http://a.test/1"])
        job.add_links("http://b.test/", ["http://a.test/1", "http://a.test/2"])
        job.commit()
    with Job(tmp_path) as job:
        found = [job.linking_page(f"http://a.test/{path}") for path in (10, 1, 2, "")]
    assert found == ["http://a.test/", "http://b.test/", "http://b.test/", None]


def test_a_half_read_table_stays_as_it_stood_and_lets_a_crawls_log_be_emptied(tmp_path):
    def visit(number):
        url = f"http://a.test/{number}"
        crawl.add_page(row(url, score=0.1), Content(b"", "utf-8", b"%d" % number, True))
        crawl.add_links(url, ["http://b.test/"])
        crawl.add_failures([(f"{url}?x", "HTTP 404")])
        crawl.commit()

    with JobWriter(tmp_path) as crawl:
        for number in range(5):
            visit(number)
        with open_results([tmp_path]) as jobs:
            jobs.jobs[0].show_scores([("http://a.test/0", FinalScore(0.5, ScoreParts(0, 0, ())))], {})
            tables = [jobs.pages(), jobs.edges(), jobs.failures(), jobs.html_pages()]
            assert all(map(next, tables))
            crawl.history.add_change(PageChange("http://a.test/4", "gone", "2025-01-02", None, 5))
            visit(5)
            crawl.frontier_connection.execute("PRAGMA busy_timeout = 0")
            crawl.frontier_connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            assert (tmp_path / LOG_NAME).stat().st_size == 0
            assert [html for _, html in tables.pop()] == ["1", "2", "3", "4"]
            assert [len(list(rest)) for rest in tables] == [4, 4, 4]
            assert (jobs.count_pages(), jobs.jobs[0].count_contents(0)) == (5, 5)
