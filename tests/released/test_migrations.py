import json
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest
from filelock import FileLock
from released_web import restore

from tucuxi_scrapy.frontier.base import LinkKind, Outcome, State, kind_of
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.job import migrations
from tucuxi_scrapy.job.history import Refresh
from tucuxi_scrapy.job.migrations import VERSION, IfTableExists
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.writer import JobWriter

ADD_PAGE = "INSERT INTO pages VALUES (NULL, ?, 200, NULL, NULL, NULL, 0, '', NULL, NULL, NULL, NULL)"


def connect(folder):
    return closing(sqlite3.connect(folder / "job.sqlite", isolation_level=None))


@pytest.fixture
def old(tmp_path):
    """A job in format 1, with one page."""
    folder = restore(tmp_path / "released") / "national"
    with connect(folder) as db:
        db.execute("DELETE FROM pages")
        db.execute(ADD_PAGE, ["http://a.test/"])
    return folder


def version(folder):
    with connect(folder) as db:
        return migrations.version_of(db)


def schema(folder):
    """Tables by their columns, as ALTER TABLE spaces their text in its own way."""
    with connect(folder) as db:
        entries = db.execute("SELECT type, name, sql FROM sqlite_schema").fetchall()
        return {
            name: db.execute("SELECT * FROM pragma_table_xinfo(?)", [name]).fetchall()
            if kind == "table"
            else "".join((sql or "").replace('"', "").split())
            for kind, name, sql in entries
        }


def urls(folder):
    with Job(folder) as job:
        return [page["url"] for page in job.pages()]


@pytest.mark.parametrize("opener", [Job, JobWriter])
def test_a_migrated_job_has_the_schema_of_a_new_one(old, tmp_path, opener):
    with JobWriter(tmp_path / "new") as new:
        SqliteFrontier(new.frontier_connection)
    opener(old).close()
    assert version(old) == version(new.folder) == VERSION
    assert schema(old) == schema(new.folder)
    assert urls(old) == ["http://a.test/"]


def test_a_step_that_fails_changes_nothing(old, monkeypatch):
    before = schema(old)
    monkeypatch.setitem(migrations.STEPS, 2, [*migrations.STEPS[2], "DROP TABLE absent"])
    with connect(old) as db, pytest.raises(sqlite3.OperationalError):
        migrations.migrate(db)
    assert (version(old), schema(old)) == (1, before)


def test_a_step_may_change_a_table_only_where_it_exists(old, monkeypatch):
    step = [IfTableExists(name, f"ALTER TABLE {name} ADD COLUMN more") for name in ("hosts", "absent")]
    monkeypatch.setattr(migrations, "STEPS", {2: step})
    with connect(old) as db:
        migrations.migrate(db)
    assert schema(old)["hosts"][-1][1] == "more"


def test_a_job_that_an_earlier_release_is_crawling_is_read_in_a_copy(old):
    with FileLock(old / "lock"), connect(old) as crawl:
        assert urls(old) == ["http://a.test/"]
        crawl.execute(ADD_PAGE, ["http://a.test/2"])
        crawl.execute("BEGIN")
        crawl.execute(ADD_PAGE, ["http://a.test/uncommitted"])
        assert urls(old) == ["http://a.test/", "http://a.test/2"]
    assert version(old) == 1


def test_a_read_only_job_is_read_in_a_copy(old, monkeypatch):
    before = {file.name: file.read_bytes() for file in old.iterdir()}
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write anywhere
    assert urls(old) == ["http://a.test/"]
    assert {file.name: file.read_bytes() for file in old.iterdir()} == before


def test_many_connections_may_migrate_at_once(old):
    start = Barrier(6)

    def open_job(_):
        start.wait()
        return urls(old)

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(open_job, range(6))) == [["http://a.test/"]] * 6
    assert version(old) == VERSION


def test_what_a_limit_had_failed_for_good_is_fetched_again(old):
    reasons = {
        "map": "larger than DOWNLOAD_MAXSIZE: once decompressed",
        "slow": "unreadable file: it took more than 30 s",
        "killed": "unreadable file: a worker process ended with status -9",
        "deep": "markup too complex: a worker process ended with status -2",
        "locked": "unreadable file: Failed to load document",
        "gone": "HTTP 404 Not Found",
    }
    with connect(old) as db:
        db.execute("DELETE FROM frontier")
        db.execute("UPDATE hosts SET best = NULL")
        db.execute("UPDATE tally SET waiting = 0, leased = 0, failed = 6")
        db.execute("INSERT INTO hosts (name, ready_at) VALUES ('z.test', 0)")
        for name, reason in reasons.items():
            url, parent = f"http://z.test/{name}", "http://z.test/" + "robots.txt" * (name == "map")
            db.execute(
                "INSERT INTO frontier VALUES (?, NULL, 'z.test', 4, 0, 0, 1, ?, 0, NULL, NULL)", [url, parent]
            )
            db.execute("INSERT INTO failures VALUES (?, ?)", [url, reason])
    with JobWriter(old) as job:
        frontier, metas = SqliteFrontier(job.frontier_connection), {}
        while lease := frontier.lease():
            metas[lease.link.url.rpartition("/")[2]] = lease.link.meta
            frontier.finish(lease, Outcome(State.FETCHED))
        assert metas == {"map": {"sitemap": True}, "slow": None, "killed": None, "deep": None}
        assert frontier.link_counts().failed == 2


def test_seeds_move_from_facts_to_their_table_in_order(old):
    urls = [f"http://h{n}.test/" for n in range(2500)]
    with connect(old) as db:
        for name, value in (("seeds", {"urls": urls, "accept": [["it", None]]}), ("moved seeds", urls[:2])):
            db.execute("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])
    with Job(old) as job:
        assert [url for batch in job.seed_batches() for url in batch] == urls
        assert list(job.seed_batches("moved")) == [urls[:2]]
        assert job.fact("seeds") == {"accept": [["it", None]]}


@pytest.mark.parametrize("value", ["recipe", True, 1.5, ["a", "b"], None])
def test_a_pipelines_own_column_kind_is_kept_under_another_name(old, monkeypatch, value):
    with monkeypatch.context() as earlier, connect(old) as db:
        earlier.setattr(migrations, "STEPS", {2: migrations.STEPS[2]})
        migrations.migrate(db)
        db.execute("UPDATE pages SET extra = ?", [json.dumps({"kind": value, "more": {"kind": 1}})])
        db.execute("INSERT INTO facts VALUES ('extra columns', ?)", [json.dumps({"kind": "text"})])
    with Job(old) as job:
        [page] = job.pages()
        assert json.dumps([page["kind"], page["own_kind"], page["more"]]) == json.dumps(
            [None, value, {"kind": 1}]
        )
        assert job.fact("extra columns") == {"own_kind": "text"}


def test_a_refresh_that_was_stopped_in_format_2_goes_on_as_one(tmp_path):
    folder = restore(tmp_path, "0.2.0") / "archived"
    link = "INSERT INTO frontier VALUES (?, 'http://a.test/', 'a.test', 1, 2e9, 0, 0, NULL, 0, NULL, ?)"
    with connect(folder) as db:
        db.execute(link, ["refresh http://a.test/", '{"own":true}'])
        db.execute(link, ["once missing http://a.test/", None])
        db.execute("INSERT INTO hosts (name, ready_at) VALUES ('a.test', 0)")
        db.execute("REPLACE INTO facts VALUES ('refreshing', 'true')")
        db.execute("""REPLACE INTO facts VALUES ('latest_refresh', '{"began_at": 1, "found": {"new": 2}}')""")
    with JobWriter(folder) as job:
        assert job.unfinished_refresh() == Refresh(1, {"new": 2}, is_over=False, is_planned=True)
        frontier, kinds = SqliteFrontier(job.frontier_connection), set()
        while lease := frontier.lease():
            kinds.add(kind_of(lease.link))
            frontier.finish(lease, Outcome(State.FETCHED))
    assert kinds == {LinkKind.REFRESH, LinkKind.LINK}
