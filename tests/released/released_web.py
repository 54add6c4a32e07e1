"""The pages from which the released files were made, and those files as databases again."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import Reply, page, redirect, robots

from tucuxi_scrapy.operations.export.writing import export

RELEASES = Path(__file__).parent

BIRDS = [
    ("Grey heron", "Reed beds", "£12.50"),
    ("Barn owl", "Old farms", "£8.00"),
    ("Kingfisher", "River banks", "£15.25"),
    ("Puffin", "Sea cliffs", "£9.75"),
]
CHAPTERS = [
    "The heron is a wading bird with grey feathers. It builds a nest of sticks high in a tree.",
    "The owl hunts at night, and its soft feathers make no sound. Owls lay their eggs in spring.",
    "A sparrow lines its nest with feathers and grass. Both birds feed the chicks with insects.",
]
GUIDE = [f"http://birds.test/guide/{number}.html" for number in range(1, len(CHAPTERS) + 1)]
PRINTS = [f"http://shop.test/prints/{number}" for number in range(1, len(BIRDS) + 1)]

FOCUSED = {"seeds": "birds.test", "thesaurus": "birds.txt", "job": "focused"}
NATIONAL = {"seeds": "birds.test", "spider": "national", "scope": "test", "job": "national"}
WRAPPER = {"seeds": "shop.test/prints/", "spider": "wrapper", "wrapper": "prints.json", "job": "wrapper"}
QUERY = "SELECT name, habitat, price FROM prints ORDER BY name"
QUESTION = "When do owls lay eggs?"

# Since 0.2.0.
ROAST, NEW_PAGE = "http://kitchen.test/", "http://birds.test/swifts.html"
KITCHEN = {ROAST: page(title="Roast goose", text="Pluck the feathers, and roast the bird for two hours.")}
JUDGED = {"seeds": f"birds.test {ROAST}", "thesaurus": "bird,feather,nest", "measure": None, "job": "judged"}
VERDICTS = {GUIDE[0]: True, ROAST: False}
ARCHIVED = {"seeds": "birds.test", "scope": "birds.test", "measure": None, "archive": True, "job": "archived"}
IMPORTED = {"seeds": None, "spider": "plain", "job": "imported"}


def chapter(number):
    steps = {"prev": GUIDE[number - 1 : number], "next": GUIDE[number + 1 : number + 2]}
    head = "".join(f'<link rel="{way}" href="{url}">' for way, urls in steps.items() for url in urls)
    links = [*steps["prev"], *steps["next"], "/"]
    return page(*links, title=f"Chapter {number + 1}: a guide to birds", text=CHAPTERS[number], head=head)


def print_page(name, habitat, price):
    html = (
        f"<!doctype html><title>Prints</title><h1>{name}</h1>"
        f"<dl><dt>Habitat</dt><dd class=habitat>{habitat}</dd>"
        f"<dt>Price</dt><dd class=price>{price}</dd></dl><a href=/prints/>All prints</a>"
    )

    def answer(hit):
        is_unchanged = hit.headers.get("If-None-Match") == '"1"'
        return Reply(status=304) if is_unchanged else Reply(html, headers={"ETag": '"1"'})

    return answer


def pages():
    links = [*GUIDE, "/old", "/gone", "/private", "http://trains.test/"]
    return {
        "http://birds.test/robots.txt": robots("User-agent: *\nDisallow: /private"),
        "http://birds.test/": page(*links, text="A guide to the birds of rivers and woods, and their nests."),
        "http://birds.test/old": redirect(GUIDE[0]),
        "http://trains.test/": page("/fares", title="Trains", text="The engine leaves the station at noon."),
        "http://trains.test/fares": page(
            "http://birds.test/", title="Fares", text="A ticket costs five pounds."
        ),
        "http://shop.test/prints/": page(*PRINTS, title="All prints"),
        **{url: chapter(number) for number, url in enumerate(GUIDE)},
        **{url: print_page(*bird) for url, bird in zip(PRINTS, BIRDS, strict=True)},
    }


def edited_pages():
    """One page has changed, one is new and one has gone."""
    return pages() | {
        GUIDE[1]: page(NEW_PAGE, title="Owls", text="The owl is a bird of the night. It nests in barns."),
        GUIDE[2]: Reply(status=410),
        NEW_PAGE: page(title="Swifts", text="The swift is a bird that lines its nest with feathers."),
    }


def restore(folder, version="0.1.0"):
    """Copies the release's files into the folder. Each NAME.sql becomes the database NAME."""
    shutil.copytree(RELEASES / version, folder, dirs_exist_ok=True)
    for dump in list(folder.rglob("*.sql")):
        with closing(sqlite3.connect(dump.with_suffix(""))) as db:
            db.executescript(dump.read_text("utf-8"))
        dump.unlink()
    return folder


def expected_of(version):
    """What the release itself gave."""
    return json.loads((RELEASES / version / "expected.json").read_text("utf-8"))


def exported(job, table):
    export([job], table, path := job.with_suffix(".jsonl"))
    return list(map(json.loads, path.read_text("utf-8").splitlines()))
