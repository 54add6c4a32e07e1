"""Makes the folder 0.1.0 with that release's own command. Its files stand for users' data: never edit them.

PYTHONPATH=tests python tests/released/make.py RELEASE_VENV/bin/tucuxi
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
from released_web import BIRDS, FOCUSED, NATIONAL, PRINTS, QUERY, QUESTION, RELEASE, WRAPPER, pages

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
        return super().start(*words, program=Path(sys.argv[1]).absolute(), **options)


def write_inputs(folder):
    marks = (
        {"url": url, "records": [dict(zip(("name", "habitat", "price"), bird, strict=True))]}
        for url, bird in zip(PRINTS[:3], BIRDS[:3], strict=True)
    )
    (folder / "marks.jsonl").write_text("".join(f"{json.dumps(mark)}\n" for mark in marks), "utf-8")
    (folder / "addresses.csv").write_text("\n".join(["url", *PRINTS, ""]), "utf-8")
    (folder / "model.toml").write_text(MODEL, "utf-8")


def run_commands(release, redis):
    """Returns what the release gave. The focused crawl and the wrapper's are left unfinished."""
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


def keep(folder):
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".sqlite", ".cache", ".txt", ".json", ".toml", ".csv"):
            (target := RELEASE / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
            if file.suffix in (".sqlite", ".cache"):
                target.with_name(f"{file.name}.sql").write_text(dump(file), "utf-8")
            else:
                shutil.copyfile(file, target)


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        names = ("journal_mode", "application_id", "user_version")
        pragmas = [f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};" for name in names]
        return "\n".join([*pragmas, *db.iterdump(), ""])


def main():
    with TemporaryDirectory() as name, Web() as web, RedisServer(Path(name)) as redis:
        folder, web.pages = Path(name), pages()
        write_inputs(folder)
        expected = run_commands(Release(folder, web), redis)
        shutil.rmtree(RELEASE, ignore_errors=True)
        keep(folder)
    lines = (f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in expected.items())
    (RELEASE / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
