"""An index of a job's chunks, kept up to date."""

import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import vector_store
from harness import Reply

import tucuxi_scrapy as api
from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.job.history import PageChange
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.web.http.content import Content

URLS = [f"http://a.test/{name}" for name in "abcde"]


def html(title, paragraphs, language="en", anchor="top"):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f'<html lang="{language}"><title>{title}</title><main><h1 id="{anchor}">Notes</h1>{body}</main>'


def prose(rng):
    return " ".join(f"The bird number {rng.randrange(10**6)} has left its nest." for _ in range(3))


def by_id(rows):
    return {row["id"]: {name: row[name] for name in row if name != "change"} for row in rows}


def applied(index, changes):
    removed = {row["id"] for row in changes if row["change"] == "remove"}
    added = by_id(row for row in changes if row["change"] == "add")
    assert len(removed | set(added)) == len(changes)
    return {key: row for key, row in index.items() if key not in removed} | added


def store(job, url, version, moment, change):
    """As a crawl does. A version of None is gone."""
    old = job.page(url)
    if old or change:
        replaced = old and old.id, None, old and old.fetched_at
        number = job.history.add_change(PageChange(url, change, moment, None, *replaced))
    if version:
        row = {"url": url, "status": 200, "depth": 0, "fetched_at": moment, "content_type": "text/html"}
        row |= {"title": version["title"], "language": version["language"]}
        page = job.add_page(row, Content(b"", "utf-8", html(**version).encode(), True))
        if old or change:
            job.history.set_new_page(number, page)


def test_the_changes_turn_every_earlier_export_into_the_full_one(tmp_path):
    rng, site, exports = random.Random(1), {}, []
    days = [f"2020-01-0{day}T00:00:00+00:00" for day in range(1, 7)]
    for day in days:
        with JobWriter(tmp_path / "job") as job:
            for url in rng.sample(URLS, 4):
                if not (version := site.get(url)):
                    paragraphs = [prose(rng) for _ in range(5)] + [prose(rng)] * 3
                    site[url] = {"title": url, "paragraphs": paragraphs, "language": "en"}
                    store(job, url, site[url], day, rng.choice(["new", None]))
                    continue
                match rng.choice(["text", "text", "title", "language", "anchor", "gone", "taken back"]):
                    case "text":
                        version["paragraphs"][rng.randrange(8)] = prose(rng)
                    case "gone" | "taken back" as how:
                        del site[url]
                        store(job, url, None, day, "gone" if how == "gone" else None)
                        continue
                    case name:
                        version[name] = rng.choice(["de", "fr", "it"])
                store(job, url, version, day, rng.choice(["changed", None]))
            job.commit()
        exports.append(by_id(api.open_job(tmp_path / "job").table("chunks", chunk_size=200)))
    for number, day in enumerate(days):
        changes = api.open_job(tmp_path / "job").table("chunks", chunk_size=200, since=day).rows()
        for index in [{}, *exports][number:]:
            assert applied(index, changes) == exports[-1]


def test_distinct_pages_whose_text_is_the_same_are_not_added_again(tmp_path):
    rng = random.Random(2)
    site = {url: {"title": url, "paragraphs": [prose(rng)], "language": "en"} for url in URLS}
    for day in ("2020-01-01T00:00:00+00:00", "2020-01-02T00:00:00+00:00"):
        site[URLS[0]]["paragraphs"].append(prose(rng))
        with JobWriter(tmp_path / "job") as job:
            for url in URLS:
                store(job, url, site[url], day, None)
            job.commit()
    changes = api.open_job(tmp_path / "job").table("chunks", distinct=True, since=day).rows()
    assert {row["page_url"] for row in changes} == {URLS[0]}


def test_the_example_follows_a_refresh(web, tucuxi):
    rng = random.Random(2)
    paragraphs = [prose(rng) for _ in range(30)]
    web.pages = {
        URLS[0]: Reply(html("Birds", paragraphs)),
        URLS[1]: Reply(html("Trains", ["The night train to Vienna leaves from platform nine."])),
        URLS[2]: Reply(html("Bread", ["Knead the dough, and bake the loaf for an hour."])),
    }
    tucuxi.crawl(" ".join(web.pages), spider="plain")
    with closing(sqlite3.connect(next((tucuxi.folder / "job").glob("*.sqlite")))) as db, db:
        db.execute("UPDATE pages SET fetched_at = '2020-01-01T00:00:00+00:00'")  # not within this second
    job, index = api.open_job(tucuxi.folder / "job"), vector_store.open_store(tucuxi.folder / "index.db")
    vector_store.update(index, job)
    assert vector_store.nearest(index, "railway timetable")[0][0] == f"{URLS[1]}#top"

    paragraphs[15] = "The heron stands in the marsh."
    web.pages[URLS[0]] = Reply(html("Birds", paragraphs))
    web.pages[URLS[1]] = Reply('<meta name="robots" content="noindex">' + html("Trains", ["Closed."]))
    tucuxi.crawl(" ".join(web.pages), spider="plain", refresh="all")
    vector_store.update(index, job)
    options = {"chunk_tokens": 200, "overlap": 20}
    full = job.table("chunks", vectors=True, **options).to_arrow().to_pylist()
    assert dict(index.execute("SELECT id, markdown FROM chunks")) == {c["id"]: c["markdown"] for c in full}
    assert {chunk["page_url"] for chunk in full} == {URLS[0], URLS[2]}
    assert 100 < max(len(load_model().table.tokenize(chunk["markdown"])) for chunk in full) <= 200
    assert np.linalg.norm([chunk["vector"] for chunk in full], axis=1) == pytest.approx(1, abs=1e-4)
    added = [row for row in job.table("chunks", since="2021-01-01", **options) if row["change"] == "add"]
    assert 1 <= len(added) <= 3 < len(full)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("texts", {"vectors": True}, "^vectors is for the table `chunks`"),
        ("chunks", {"chunk_size": 500, "chunk_tokens": 500}, "chunk_size or chunk_tokens, not both"),
        ("chunks", {"chunk_tokens": 0}, "0 tokens; give 64 or more"),
        ("chunks", {"overlap": 1001}, "give 0 to 1000"),
        ("chunks", {"chunk_tokens": 100, "overlap": -1}, "give 0 to 50"),
    ],
)
def test_sizes_that_make_no_sense_are_refused(table, options, message):
    with pytest.raises(api.InputError, match=message):
        api.Job("job").table(table, **options)
