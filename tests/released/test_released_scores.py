"""The jobs of 0.2.0 go on, though their vectors were those of another model."""

import json

import pytest
from released_web import (
    ARCHIVED,
    GUIDE,
    JUDGED,
    KITCHEN,
    NEW_PAGE,
    ROAST,
    VERDICTS,
    edited_pages,
    expected_of,
    exported,
    pages,
    restore,
)

from tucuxi_scrapy.job.judgements import JudgementStore
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.operations.export.writing import export
from tucuxi_scrapy.operations.judge import judge
from tucuxi_scrapy.relevance.job_scores.stored import has_final_scores

EXPECTED = expected_of("0.2.0")


@pytest.fixture
def folder(tmp_path):
    return restore(tmp_path, "0.2.0")


def scores(rows):
    return {row["url"]: row["score"] for row in rows}


def archive_index(job):
    export([job], "cdxj", path := job.with_suffix(".cdxj"))
    return path.read_text("utf-8").splitlines()


def assert_scored_anew(job, verdicts):
    with Job(job) as opened:
        assert has_final_scores(opened)
        assert opened.readable_pages_without_features() == []
        assert JudgementStore(opened).verdicts() == verdicts | {GUIDE[1]: None}
    rows = {row["url"]: row for row in exported(job, "pages")}
    for url, verdict in verdicts.items():
        assert (rows[url]["score"], rows[url]["relevant"]) == (verdict, verdict)
    assert rows[GUIDE[1]]["score"] != scores(EXPECTED["judged pages"])[GUIDE[1]]
    assert rows[GUIDE[1]]["relevant"]
    assert not rows["http://trains.test/"]["relevant"]


def test_rescoring_keeps_the_judgements(folder, tucuxi):
    tucuxi.run("rescore", "judged", JUDGED["thesaurus"])
    assert_scored_anew(folder / "judged", VERDICTS)


def test_a_new_judgement_joins_the_old_ones_and_scores_the_job_again(folder):
    answers = {"http://birds.test/": False}
    assert judge([folder / "judged"], answers) == (1, [], True)
    assert_scored_anew(folder / "judged", VERDICTS | answers)


def test_what_was_judged_is_not_asked_again(folder, tucuxi):
    rows = tucuxi.run("judge", "judged", "--ask", 20).stdout.splitlines()
    asked = {json.loads(row)["url"] for row in rows}
    assert GUIDE[1] in asked
    assert asked.isdisjoint(VERDICTS)


def test_a_resumed_crawl_keeps_its_scores_and_judgements(folder, web, tucuxi):
    web.pages, earlier = pages() | KITCHEN, scores(EXPECTED["judged pages"])
    tucuxi.crawl(**JUDGED)
    now = scores(exported(folder / "judged", "pages"))
    assert now.pop(GUIDE[2]) > 0.5
    assert now == earlier
    assert earlier.keys().isdisjoint(web.asked())
    assert exported(folder / "judged", "judgements") == EXPECTED["judged judgements"]


def test_a_new_crawl_takes_the_judgements_over(folder, web, tucuxi):
    web.pages = pages() | KITCHEN
    tucuxi.crawl(**JUDGED | {"job": "new"}, learned="judged")
    now = scores(exported(folder / "new", "pages"))
    assert (now[GUIDE[0]], now[ROAST]) == (1, 0)


def test_an_archived_job_is_refreshed_again_and_rescored(folder, web, tucuxi):
    job, earlier = folder / "archived", scores(EXPECTED["archived pages"])
    assert archive_index(job) == EXPECTED["index"]
    web.pages = edited_pages()
    web.pages[NEW_PAGE].body += "<p>It sleeps on the wing."
    tucuxi.crawl(**ARCHIVED, refresh="all")
    *old_changes, change = changes = exported(job, "changes")
    assert [row["url"] for row in old_changes] == [row["url"] for row in EXPECTED["archived changes"]]
    assert (change["url"], change["difference"]) == (NEW_PAGE, "+ It sleeps on the wing.")
    assert scores(exported(job, "pages")) | {NEW_PAGE: earlier[NEW_PAGE]} == earlier
    assert set(EXPECTED["index"]) < set(archive_index(job))

    judge([job], {GUIDE[0]: True})
    assert all(row["relevant"] for row in exported(job, "pages") if row["url"] in (NEW_PAGE, *GUIDE))
    with Job(job) as opened:
        assert opened.readable_pages_without_features() == []
    assert exported(job, "changes") == changes
