"""Judgements of stored jobs, with no model."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judged_jobs import made_up_pages, write_job

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations import judge as judging
from tucuxi_scrapy.operations.answers import read_answers
from tucuxi_scrapy.operations.judge import judge, pages_to_ask
from tucuxi_scrapy.operations.results import open_results
from tucuxi_scrapy.relevance.job_scores.judgements import Correction, Lesson
from tucuxi_scrapy.relevance.job_scores.similarity import PageSpace
from tucuxi_scrapy.relevance.log_odds import to_score

ROWS, TRUTH = made_up_pages(120, {"en": 0, "de": -4})
A, B, C = list(TRUTH)[:3]


def column(folder, name="score"):
    with Job(folder) as job:
        return {page["url"]: page[name] for page in job.pages()}


def asked(folder, count=5):
    with Jobs([folder]) as jobs:
        return [row["url"] for row in pages_to_ask(jobs, count).rows]


@pytest.mark.parametrize("shifts", [{"en": 8, "de": -9}, {"en": -15}], ids=["languages", "none relevant"])
def test_twenty_answers_set_the_threshold_right(tmp_path, shifts):
    """The scores are too far off for the job's own pages to set them right."""
    rows, truth = made_up_pages(300, shifts)
    job, seen = write_job(tmp_path, rows), []

    def mistakes():
        return sum(relevant != truth[url] for url, relevant in column(job, "relevant").items())

    before = mistakes()
    for _ in range(4):
        seen += (urls := asked(job))
        judge([job], {url: truth[url] for url in urls})
    assert before > 30
    assert len(set(seen)) == 20
    assert {url[7:9] for url in seen[:5]} == set(shifts)
    assert mistakes() < before / 3


def test_new_questions_are_not_written_over_answers_that_were_not_taken(tucuxi, tmp_path):
    job, file = write_job(tmp_path, ROWS), tmp_path / "ask.csv"
    file.write_text(f"url,relevant\n{A},yes\n")
    assert "holds answers" in tucuxi.refusal("judge", job, "--ask", 5, "-o", file)
    judge([job], read_answers(file))
    tucuxi.run("judge", job, "--ask", 5, "-o", file)
    assert A not in file.read_text().replace(",", " ").split()


def test_a_judgement_holds_until_it_is_changed_or_withdrawn(tmp_path):
    job = write_job(tmp_path, [*ROWS[:2], ROWS[2] | {"relevant": True, "score": 0.1}, *ROWS[3:]])
    with JobWriter(job) as writer:
        writer.set_fact("threshold", 0)
        writer.commit()
    unjudged = column(job)
    assert judge([job], {A: True, B: False}).changed == 2
    assert judge([job], {A: True}).changed == 0
    assert (column(job)[A], column(job)[B], column(job, "relevant")[B]) == (1, 0, False)
    judge([job], {A: False})
    assert not column(job, "relevant")[A]
    judge([job], {A: None, B: None})
    assert column(job) == unjudged
    assert all(column(job, "relevant").values())


def test_workers_score_as_one_job_does(tmp_path):
    whole = write_job(tmp_path / "a", ROWS)
    workers = [write_job(tmp_path / n, ROWS[int(n) :: 2]) for n in "01"]
    answers, unjudged = dict(list(TRUTH.items())[:9]), column(whole)
    judge([whole], answers)
    judge(workers, answers)
    with open_results(workers) as jobs:
        assert {page["url"]: page["score"] for page in jobs.pages()} == column(whole)
    url, alone = ROWS[-1]["url"], ROWS[-1]["features"].log_odds
    with Job(whole) as job:
        parts = job.score_parts(url)[url]
    explained = to_score(alone + parts.by_neighbours + parts.by_judgements)
    assert round(explained, 6) == column(whole)[url] != unjudged[url]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), st.floats(-30, 30)), min_size=1, max_size=30))
def test_a_yes_never_lowers_its_own_kind_of_page_nor_a_no_raises_it(answers):
    pages = [row["features"] for row in ROWS]
    lessons = [
        Lesson(page, log_odds, relevant) for page, (relevant, log_odds) in zip(pages, answers, strict=False)
    ]
    space, last = PageSpace(pages), lessons[-1]
    before, after = (
        Correction(space, judged, []).added([last.page], np.array([last.log_odds]))[0]
        for judged in (lessons[:-1], lessons)
    )
    assert (after - before) * (1 if last.chance else -1) > -1e-4


def test_judgements_wait_for_a_job_that_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "WAIT_SECONDS", 0.1)
    with JobWriter(job := write_job(tmp_path, ROWS)):
        assert not judge([job], {A: True}).is_applied
    assert judge([job], {}).is_applied
    assert column(job)[A] == 1


def test_urls_are_found_as_typed_or_redirected(tmp_path):
    with JobWriter(job := write_job(tmp_path, ROWS)) as writer:
        writer.add_redirect("http://old.test/", B)
        writer.commit()
    judged = judge([job], {"EN.test/0#top": True, "http://old.test": False, "http://no.test/": True})
    assert (judged.unknown, column(job)[A], column(job)[B]) == (["http://no.test/"], 1, 0)
    with pytest.raises(InputError, match="is not a page"):
        judge([job], {"http://no.test/": True})


@pytest.mark.parametrize(
    "text",
    [
        "url,relevant\na,yes\nb,no\nc,\nd,withdraw",
        "\ufeffList;;\r\n\r\n Relevant ;Title;URL\r\nX;1, 2;a\r\n;;\r\nFALSCH;;b\r\n;;c\r\nWithdraw;;d\r\n",
        "url\trelevant\na\t1,0\nb\t0\nc\nd\twithdraw\na\tTRUE",
        '{"url": "a", "relevant": true}\n{"url": "b", "relevant": 0}\n{"url": "c", "relevant": null}\n'
        '[{"URL": "d",\n"relevant": "withdraw"}]',
    ],
)
def test_files_are_read_as_people_save_them(tmp_path, text):
    (path := tmp_path / "answers").write_text(text, "utf-8")
    assert read_answers(path) == {"a": True, "b": False, "d": None}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("url,relevant\na,maybe", "line 2: 'maybe' is no judgement"),
        ("url,relevant\na,yes\na,no", "line 3: a is judged otherwise"),
        ("url,relevant\n,yes", "has no url"),
        ("url,title,relevant\na,b,c,yes", "more cells"),
        ("a,yes", "no header row"),
        ('{"url": "a"}', "lacks url or relevant"),
        ('{"url": ', "not JSON"),
    ],
)
def test_a_mistake_in_a_file_is_named(tmp_path, text, problem):
    (path := tmp_path / "answers").write_text(text)
    with pytest.raises(InputError, match=problem):
        read_answers(path)


def test_the_asked_file_is_filled_in_and_given_back(tucuxi):
    write_job(tucuxi.folder / "job", ROWS)
    tucuxi.run("judge", "job", "--ask", 3, "-o", path := tucuxi.folder / "ask.csv")
    path.write_bytes(path.read_bytes().replace(b",,", b",x,", 2))
    assert "Stored 2 changes" in tucuxi.run("judge", "job", path).stdout
    rows = tucuxi.export("judgements")
    assert [(row["relevant"], row["origin"]) for row in rows] == [(True, "user")] * 2
    (path := tucuxi.folder / "again.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert judge([tucuxi.folder / "job"], read_answers(path)).changed == 0


def test_another_measure_is_told_what_to_do(tmp_path):
    with pytest.raises(InputError, match="measure=hybrid"):
        asked(write_job(tmp_path, [row | {"features": None} for row in ROWS]))
