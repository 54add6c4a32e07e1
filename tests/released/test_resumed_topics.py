"""A job goes on with its own measure and example pages."""

import sqlite3
from contextlib import closing

import pytest
from harness import page
from released_web import FOCUSED, pages, restore


@pytest.mark.parametrize("job", ["focused", None])
def test_a_released_job_resumes_with_cohesion(tmp_path, web, tucuxi, job):
    web.pages, folder = pages(), restore(tmp_path) / "focused"
    if not job:
        (tmp_path / "jobs").mkdir()
        folder = folder.rename(tmp_path / "jobs" / "focused-0a1b2c-20260101-120000")
        with closing(sqlite3.connect(folder / "job.sqlite")) as db, db:
            db.execute("UPDATE facts SET value = 'false' WHERE name = 'finished'")
    done = tucuxi.crawl(**FOCUSED | {"job": job}, measure=None, max_pages=5)
    assert f"Resuming after 5 pages in {folder.relative_to(tmp_path)}" in done.stderr
    assert "measure cohesion:\n  bird: warm-blooded" in done.stderr


def test_a_new_worker_takes_the_measure_and_examples_of_its_crawl(web, tucuxi, redis):
    web.pages = pages() | {"http://pages.test/": page(text="The heron is a bird that builds a nest.")}
    given = {"thesaurus": "http://pages.test/", "settings": {"REDIS_URL": redis.url}}
    tucuxi.crawl("birds.test", max_pages=1, **given)
    del web.pages["http://pages.test/"]
    done = tucuxi.crawl("birds.test", job=None, measure=None, max_pages=2, **given)
    assert "measure cohesion:\n  Like: http://pages.test/ (Birds)" in done.stderr


def test_a_job_resumes_when_its_examples_have_gone(tmp_path, web, tucuxi):
    web.pages = pages() | {"http://pages.test/": page(text="The heron is a bird that builds a nest.")}
    (tmp_path / "roast.html").write_text(page(text="Roast the duck.").body)
    (tmp_path / "topic.txt").write_text("like: http://pages.test/\nunlike: roast.html\n")
    tucuxi.crawl("birds.test", thesaurus="topic.txt", max_pages=1)
    (tmp_path / "roast.html").unlink()
    tucuxi.crawl("birds.test", thesaurus="topic.txt", measure=None, max_pages=2)
    assert [hit.url for hit in web.hits].count("http://pages.test/") == 1
    (tmp_path / "topic.txt").write_text("like: http://pages.test/\n")
    assert "different thesaurus" in tucuxi.crawl("birds.test", thesaurus="topic.txt", status=2).stderr
