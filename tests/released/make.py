"""Makes a release's folder with that release's own command. Its files stand for users' data: never edit them.

PYTHONPATH=tests python tests/released/make.py 0.1.0|0.2.0 RELEASE_VENV/bin/tucuxi
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Tucuxi, Web
from redis_server import RedisServer
from released_web import (
    ARCHIVED,
    BIRDS,
    FOCUSED,
    GUIDE,
    IMPORTED,
    JUDGED,
    KITCHEN,
    NATIONAL,
    PRINTS,
    QUERY,
    QUESTION,
    RELEASES,
    VERDICTS,
    WRAPPER,
    edited_pages,
    pages,
)

ANY_JOB = ["pages", "failures", "edges", "nodes", "hosts", "degrees", "seeds"]
TABLES = {
    "focused": [*ANY_JOB, "texts", "documents", "ranks", "sites"],
    "national": ANY_JOB,
    "wrapper": [*ANY_JOB, "texts", "documents", "records"],
    "worker": [*ANY_JOB, "texts", "documents"],
}
MODEL = """\
[tables.addresses]
csv = "addresses.csv"

[tables.prints]
wrapper = "prints.json"
url_from = "addresses.url"
"""


class Release(Tucuxi):
    def start(self, *words, **options):
        return super().start(*words, program=Path(sys.argv[2]).absolute(), **options | {"forked": False})


def write_inputs(folder):
    marks = (
        {"url": url, "records": [dict(zip(("name", "habitat", "price"), bird, strict=True))]}
        for url, bird in zip(PRINTS[:3], BIRDS[:3], strict=True)
    )
    (folder / "marks.jsonl").write_text("".join(f"{json.dumps(mark)}\n" for mark in marks), "utf-8")
    (folder / "addresses.csv").write_text("\n".join(["url", *PRINTS, ""]), "utf-8")
    (folder / "model.toml").write_text(MODEL, "utf-8")


def run_0_1_0(release, redis):
    """Returns what the release gave. The focused crawl and the wrapper's are left unfinished."""
    write_inputs(release.folder)
    release.run("thesaurus", "bird,feather,nest", "-o", "birds.txt")
    release.run("learn", "marks.jsonl", "-o", "prints.json", "-s", "DOWNLOAD_DELAY=0")
    release.crawl(**FOCUSED, max_pages=5)
    release.crawl(**NATIONAL)
    release.crawl(**WRAPPER, max_pages=3)
    release.crawl("birds.test/guide/1.html", spider="plain", job="worker", settings={"REDIS_URL": redis.url})
    outputs = {
        "query": release.run("query", "model.toml", QUERY, "-o", "-", "-s", "DOWNLOAD_DELAY=0"),
        "passages": release.run("passages", "focused", QUESTION, "-o", "-"),
    }
    expected = {name: list(map(json.loads, done.stdout.splitlines())) for name, done in outputs.items()}
    for job, tables in TABLES.items():
        expected |= {f"{job} {table}": release.export(table, job) for table in tables}
    return expected


def run_0_2_0(release, web):
    """The judged crawl and the import are left unfinished. One judgement is withdrawn."""
    web.pages = web.pages | KITCHEN
    release.crawl(**JUDGED, max_pages=6)
    for answers in (VERDICTS | {GUIDE[1]: False}, {GUIDE[1]: "withdraw"}):
        rows = "".join(f"{url},{answer}\n" for url, answer in answers.items())
        (file := release.folder / "answers").write_text(f"url,relevant\n{rows}", "utf-8")
        release.run("judge", "judged", file)
    release.crawl(**ARCHIVED)
    web.pages = edited_pages()
    release.crawl(**ARCHIVED, refresh="all")
    release.crawl(**IMPORTED, warc="archived/warc/00001-*", max_pages=3)
    tables = {
        "judged": [*TABLES["focused"], "judgements"],
        "archived": [*TABLES["worker"], "changes"],
    }
    expected = {f"{job} {table}": release.export(table, job) for job in tables for table in tables[job]}
    release.run("export", "archived", "cdxj", "-o", index := release.folder / "index.cdxj")
    return expected | {"index": index.read_text("utf-8").splitlines()}


def keep(folder, expected, release):
    shutil.rmtree(release, ignore_errors=True)
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".sqlite", ".cache", ".txt", ".json", ".toml", ".csv", ".gz"):
            (target := release / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            if file.suffix in (".sqlite", ".cache"):
                target.with_name(f"{file.name}.sql").write_text(dump(file), "utf-8")
            else:
                shutil.copyfile(file, target)
    lines = (f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in expected.items())
    (release / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        names = ("journal_mode", "application_id", "user_version")
        pragmas = [f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};" for name in names]
        return "\n".join([*pragmas, *db.iterdump(), ""])


def main(version):
    with TemporaryDirectory() as name, Web() as web, RedisServer(Path(name)) as redis:
        folder, web.pages = Path(name), pages()
        release = Release(folder, web)
        expected = run_0_1_0(release, redis) if version == "0.1.0" else run_0_2_0(release, web)
        keep(folder, expected, RELEASES / version)


if __name__ == "__main__":
    main(sys.argv[1])
