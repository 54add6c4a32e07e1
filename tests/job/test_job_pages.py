import json
from datetime import date

import pyarrow.parquet as pq
import pytest
from harness import make_job

from tucuxi_scrapy.documents.signs import SIGNS_VERSION, no_signs, pack_signs
from tucuxi_scrapy.documents.store import documents
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.writer import MAX_EXTRA_COLUMNS, JobWriter
from tucuxi_scrapy.operations.export.writing import read_table
from tucuxi_scrapy.tables.writers import WRITERS, write_rows
from tucuxi_scrapy.web.http.content import Content


def row(number, **columns):
    return {"url": f"http://a.test/{number}", "status": 200, "depth": 0, "fetched_at": "2025-01-01"} | columns


def test_extra_columns_are_exported_after_the_usual_ones(tmp_path):
    first = {"n": 1, "size": 2, "mixed": 3, "tags": ["a"], "ok": True, "day": date(2025, 1, 2), "url": "mine"}
    second = {"n": None, "size": 2.5, "mixed": "x", "nested": {"é": [1]}, "huge": 2**70, "nan": float("nan")}
    folders = [
        make_job(tmp_path / "a", [row(1, extra=first), row(2)]),
        make_job(tmp_path / "b", [row(3, extra=second)]),
    ]
    with Jobs(folders) as jobs:
        assert [page.get("mixed") for page in jobs.pages()] == [3, None, "x"]
        for extension in WRITERS:
            columns, rows = read_table(jobs, "pages")
            assert write_rows(rows, tmp_path / f"pages{extension}", columns) == 3
    exported = json.loads((tmp_path / "pages.json").read_text("utf-8"))
    assert exported == pq.read_table(tmp_path / "pages.parquet").to_pylist()
    assert exported[0]["url"] == "http://a.test/1"
    assert [(name, [page[name] for page in exported]) for name in list(columns)[8:]] == [
        ("n", [1, None, None]),
        ("size", [2.0, None, 2.5]),
        ("mixed", ["3", None, "x"]),
        ("tags", [["a"], None, None]),
        ("ok", [True, None, None]),
        ("day", ["2025-01-02", None, None]),
        ("nested", [None, None, '{"é": [1]}']),
        ("huge", [None, None, str(2**70)]),
        ("nan", [None, None, None]),
    ]


def test_the_number_of_extra_columns_is_limited(tmp_path):
    extra = {f"c{number}": 1 for number in range(MAX_EXTRA_COLUMNS + 1)}
    with pytest.raises(InputError, match="extra columns"):
        make_job(tmp_path, [row(1, extra=extra)])


def test_relevant_overrides_the_threshold_until_the_page_is_scored_again(tmp_path):
    verdicts = [(0.9, False), (0.5, None), (0.2, None), (0.1, True), (None, True), (None, None)]
    make_job(
        tmp_path, [row(n, score=score, relevant=relevant) for n, (score, relevant) in enumerate(verdicts)]
    )
    with Job(tmp_path) as job:
        expected = [False, True, False, True, True, None]
        assert [page["relevant"] for page in job.pages()] == expected
        assert [page.relevant for page in job.stored_pages()] == expected
        assert [relevant for _, _, relevant, _ in job.sample_scores(1)] == expected[:4]
        assert (job.threshold, job.count_relevant(), job.latest_relevant_page(among=9).id) == (0.5, 3, 5)
    with JobWriter(tmp_path) as job:
        job.set_score(1, {"score": 0.8, "concepts": ["bird"]})
        assert (job.page("http://a.test/0").relevant, job.count_relevant()) == (True, 4)


def test_jobs_have_scores_if_any_of_them_has(tmp_path):
    folders = [make_job(tmp_path / "a", [row(1)]), make_job(tmp_path / "b", [row(2, score=0.7)])]
    with Jobs(folders[:1]) as jobs:
        assert "score" not in read_table(jobs, "pages").columns
    with Jobs(folders) as jobs:
        columns, rows = read_table(jobs, "pages")
        assert {"score", "relevant"} <= set(columns)
        assert [page.get("relevant") for page in rows] == [True, None]


def test_documents_use_stored_signs_of_the_current_version(tmp_path):
    content = Content(b"", "utf-8", b"<title>Parsed</title>", True)
    with JobWriter(tmp_path) as job:
        for number, version in enumerate([SIGNS_VERSION] * 25 + [SIGNS_VERSION + 1, None]):
            signs = pack_signs(no_signs(row(number)["url"], "Stored"))
            job.add_page(row(number), content, version and (version, signs))
        job.commit()
    with Jobs([tmp_path]) as jobs:
        titles = {document["url"]: document["title"] for document in documents(jobs)}
    assert [titles[row(number)["url"]] for number in range(27)] == ["Stored"] * 25 + ["Parsed"] * 2
