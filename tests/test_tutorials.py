"""Runs the tutorials' `sh` blocks as they are written, but on free ports and with no delay.

A `text` block is the end of what the command before it prints.
"""

import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest
from serve import example_web

ROOT = Path(__file__).parents[1]
FIRST_PORT = 8700


@pytest.fixture
def follow(tucuxi):
    """Follows a tutorial, and gives what each kind of command printed first."""
    with example_web() as origins:
        moved = {f"http://127.0.0.1:{port}": to for port, to in enumerate(origins.values(), FIRST_PORT)}

        def on_free_ports(file):
            return re.sub(r"http://127\.0\.0\.1:\d+", lambda found: moved[found[0]], file.read_text("utf-8"))

        def follow(name):
            printed = {}
            tutorial = on_free_ports(ROOT / "docs/tutorials" / name)
            for kind, block in re.findall(r"(?ms)^```(sh|text)\n(.*?)^```", tutorial):
                if kind == "sh":
                    for words in map(shlex.split, block.splitlines()):
                        said = run(tucuxi, words)
                        printed.setdefault(words[1], said)
                else:
                    assert said.split()[-len(block.split()) :] == block.split()
            return printed

        tucuxi.env["no_proxy"] = "127.0.0.1"
        examples = shutil.copytree(ROOT / "examples", tucuxi.folder / "examples")
        for file in (examples / "nato").iterdir():
            file.write_text(on_free_ports(file), "utf-8")
        yield follow


def run(tucuxi, words):
    program, *arguments = words
    if program == "tucuxi":
        done = tucuxi.run(*arguments, "-s", "DOWNLOAD_DELAY=0")
    else:
        done = tucuxi.run(*arguments, program=program)
    printed = (done.stdout + done.stderr).replace(str(tucuxi.folder), "…")
    return re.sub(r"\S*/bin/tucuxi ", "tucuxi ", printed)  # as it reads when it is on the PATH


def rows_of(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def test_focused(follow, tmp_path):
    printed = follow("focused.md")
    assert "* crane#5" in printed["thesaurus"]
    assert "12 pages" in printed["crawl"]
    relevant = {Path(row["url"]).stem: row["relevant"].lower() for row in rows_of(tmp_path / "pages.csv")}
    assert (relevant["albatross"], relevant["tower-crane"]) == ("true", "false")
    assert "Its neighbours in the job" in printed["explain"]
    assert "1. The grey heron" in printed["passages"]
    assert any("eel or a frog" in file.read_text("utf-8") for file in (tmp_path / "reading").iterdir())


def test_national(follow, tmp_path):
    printed = follow("national.md")
    assert "country: finished" in printed["status"]
    assert "forbidden by robots.txt" in printed["why"]
    assert "Highest PageRank" in printed["graph"]
    assert "albatross.html" in (tmp_path / "links.nodes.tsv").read_text("utf-8")


def test_wrapper(follow, tmp_path):
    follow("wrapper.md")
    capitals = [row["capital"] for row in rows_of(tmp_path / "records.csv")]
    assert len(capitals) == 12
    assert "Lima" in capitals


def test_scripts(follow, tmp_path):
    printed = follow("scripts.md")
    assert [row["text"] for row in rows_of(tmp_path / "plain.csv")] == [""]
    rendered = {
        row["url"].split("/")[-1]: row["rendered"].lower() for row in rows_of(tmp_path / "sightings.csv")
    }
    assert rendered == dict.fromkeys(("", "kingfisher.html", "bittern.html", "swift.html"), "true")
    assert "roof tiles" in printed["passages"]
