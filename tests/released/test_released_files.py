"""What users stored with a release opens whole. `make.py` made these files with that release."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from released_web import (
    BIRDS,
    FOCUSED,
    GUIDE,
    IMPORTED,
    PRINTS,
    QUERY,
    QUESTION,
    WRAPPER,
    expected_of,
    exported,
    pages,
    restore,
)

from tucuxi_scrapy.crawling.manifest.format import read_manifest
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.export.writing import export
from tucuxi_scrapy.passages.search import search

EXPECTED = expected_of("0.1.0")
JOBS = {"0.1.0": ["focused", "national", "wrapper", "worker"], "0.2.0": ["judged", "archived"]}


@pytest.fixture
def folder(tmp_path, web):
    web.pages = pages()
    return restore(tmp_path)


def assert_as_released(rows, released_rows, name):
    """Later releases may add columns."""
    assert len(rows) == len(released_rows), name
    for row, released in zip(rows, released_rows, strict=True):
        for column, value in released.items():
            if (
                column == "text"
            ):  # texts are made again, with their own line breaks and no link back to a list
                assert (
                    row[column].split() == value.removesuffix("All prints").split() or row[column] == value
                ), name
                continue
            if column == "difference" and value:  # it is made again, and names links' targets too
                assert re.sub(r" <http\S+>", "", row[column]) == value, name
                continue
            assert row[column] == (pytest.approx(value) if isinstance(value, float) else value), name


@pytest.mark.parametrize(("version", "job"), [(version, job) for version in JOBS for job in JOBS[version]])
def test_every_table_exports_as_the_release_exported_it(tmp_path, version, job):
    tables = {name: rows for name, rows in expected_of(version).items() if name.startswith(f"{job} ")}
    assert len(tables) >= 7
    restore(tmp_path, version)
    for name, rows in tables.items():
        assert_as_released(exported(tmp_path / job, name.split()[1]), rows, name)


def test_texts_documents_and_the_passage_index_are_made_again(folder):
    with Jobs([folder / "focused"]) as jobs:
        best, released = search(jobs, QUESTION)[0], EXPECTED["passages"][0]
    assert (best.url.partition("#")[0], best.document) == (released["url"], released["document"])
    assert best.text in released["text"]


def test_a_job_from_archives_resumes_and_remembers_its_earlier_files(tmp_path, web, tucuxi):
    first, second = sorted((restore(tmp_path, "0.2.0") / "archived/warc").iterdir())
    with closing(sqlite3.connect(tmp_path / "imported/derived/captures.sqlite")) as db, db:
        stat = first.stat()  # the index knows the file as it was where it was made
        db.execute(
            "UPDATE files SET path = ?, version = ?", [str(first), f"{stat.st_size} {stat.st_mtime_ns}"]
        )
    assert len(tucuxi.urls("imported")) == 3
    tucuxi.crawl(**IMPORTED, warc=second, max_pages="")  # whose revisits need the first
    made, live = (
        {r["url"]: r["text"] for r in tucuxi.export("texts", job)} for job in ("imported", "archived")
    )
    assert made == live
    assert web.hits == []


def test_an_unfinished_focused_crawl_resumes(folder, web, tucuxi):
    earlier = {row["url"] for row in EXPECTED["focused pages"]}
    tucuxi.crawl(**FOCUSED)
    everything = {"http://birds.test/", *GUIDE, "http://trains.test/", "http://trains.test/fares"}
    assert earlier < everything == {row["url"] for row in exported(folder / "focused", "pages")}
    assert earlier.isdisjoint(web.asked())
    assert {url for row in exported(folder / "focused", "documents") for url in row["pages"]} == everything


def test_a_thesaurus_file_and_learned_weights_start_a_new_crawl(folder, tucuxi):
    tucuxi.crawl(**FOCUSED | {"job": "new"}, learned="focused")
    with Job(folder / "new") as new, Job(folder / "focused") as old:
        assert new.fact("thesaurus") == old.fact("thesaurus")
        assert old.fact("lessons")["sums"].keys() <= new.fact("lessons")["sums"].keys()


def test_a_released_job_can_be_refreshed(folder, web, tucuxi):
    tucuxi.crawl(**FOCUSED, refresh="all")
    earlier = {row["url"] for row in EXPECTED["focused pages"]}
    assert earlier <= set(web.asked())
    assert earlier.isdisjoint(row["url"] for row in tucuxi.export("changes", "focused"))


def test_a_wrapper_and_its_unfinished_crawl_carry_on(folder, web, tucuxi):
    tucuxi.crawl(**WRAPPER)
    records = exported(folder / "wrapper", "records")
    assert sorted((row["name"], row["habitat"], row["price"]) for row in records) == sorted(BIRDS)
    assert sorted(web.asked() + [row["_url"] for row in EXPECTED["wrapper records"]]) == PRINTS


def test_a_query_is_answered_from_the_released_cache(folder, tucuxi):
    done = tucuxi.run("query", "model.toml", QUERY, "--refresh", "-o", "-", "-s", "DOWNLOAD_DELAY=0")
    assert list(map(json.loads, done.stdout.splitlines())) == EXPECTED["query"]
    assert "0 pages fetched, 4 found unchanged" in done.stderr


@pytest.mark.parametrize("name", ["focused", "wrapper"])
def test_a_job_needs_no_input_file_to_go_on(folder, tucuxi, name):
    def held():
        with Job(folder / name) as job:
            facts = [job.fact(fact) for fact in ("thesaurus", "fields")]
            return facts, next(job.seed_batches()), job.count_pages()

    *before, count = held()
    (folder / "birds.txt").unlink()
    (folder / "prints.json").unlink(missing_ok=True)
    tucuxi.run("crawl", name, "-a", f"job={name}", "-a", f"max_pages={count + 1}")
    assert held() == (*before, count + 1)


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_every_released_job_has_a_manifest(tmp_path, version):
    for file in restore(tmp_path, version).rglob("job.sqlite"):
        export([file.parent], "manifest", tmp_path / "manifest.json")
        manifest = read_manifest(str(tmp_path / "manifest.json"))
        [run] = manifest.runs
        assert (run.kind, run.began, run.pages) == ("unrecorded", None, manifest.pages.count)
        assert run.arguments
