"""Measures repair on real redesigns: python benchmarks/redesigns.py FOLDER [WRAPPER...]

FOLDER holds each site's built pages, as SITE-before and SITE-after. `redesigns.toml` names the commits, and
has the selectors that give the true values. Three old pages are marked. A sample of the new pages, of every
kind, is then crawled at the same address.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import threading
import tomllib
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import fmean
from typing import Any
from urllib.parse import quote, unquote, urljoin

from parsel import Selector

from tucuxi_scrapy.wrappers.examples import Example, Record, texts_of
from tucuxi_scrapy.wrappers.learn.learning import learn

MARKED, OWN_PAGES, OTHER_PAGES = 3, 60, 40
WEEKDAY = re.compile(r"^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? ")  # a date is right with or without it
WRAPPERS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())

Design = dict[str, Any]  # `pages`, a pattern of paths; `rows`, for a list; and the selectors of `fields`


def pages_in(folder: Path) -> dict[str, str]:
    """By path, without the stubs that redirect."""
    files = {f"/{quote(str(file.relative_to(folder)))}": file for file in sorted(folder.rglob("*.html"))}
    pages = {
        path.removesuffix("index.html"): file.read_text(errors="replace")
        for path, file in files.items()
        if file.is_file()
    }
    return {path: html for path, html in pages.items() if not re.search('http-equiv="?refresh', html)}


def true_records(design: Design, url: str, html: str) -> list[Record]:
    def value(row: Selector, name: str, css: str) -> str | list[str] | None:
        found = (each.xpath("string()").get() if "::" not in css else each.get() for each in row.css(css))
        texts = [text for each in found if (text := " ".join((each or "").split()))]
        if css.endswith(("(href)", "(src)")):
            texts = [urljoin(url, text) for text in texts]
        if pattern := design.get("cut", {}).get(name):
            texts = [match[0] for text in texts if (match := re.search(pattern, text))]
        return (texts if name == "tags" else texts[0]) if texts else None

    return [
        {name: value(row, name, css) for name, css in design["fields"].items()}
        for row in Selector(html).css(design.get("rows", "html"))
    ]


def marks(design: Design, origin: str, pages: dict[str, str]) -> list[Example]:
    """Of a list, the first two records and the last."""
    paths = [path for path in pages if re.fullmatch(design["pages"], path)]
    examples = []
    for path in random.Random(1).sample(paths, min(MARKED, len(paths))):
        rows = true_records(design, origin + path, pages[path])
        examples.append(Example(origin + path, pages[path], rows[:2] + rows[2:][-1:]))
    return examples


def sample(design: Design, pages: dict[str, str], marked: list[str]) -> list[str]:
    paths = random.Random(2).sample(list(pages), len(pages))
    own = [path for path in paths if re.fullmatch(design["pages"], path)]
    others = [path for path in paths if path not in own]
    chosen = {*own[:OWN_PAGES], *others[:OTHER_PAGES], *marked}
    return [path for path in paths if path in chosen]


def tally(true: list[Record], given: list[Record]) -> dict[str, Counter[str]]:
    """A given record is compared with the true one that shares most of its values."""

    def values(record: Record) -> set[tuple[str, str]]:
        texts = ((name, text) for name in record if name[0] != "_" for text in texts_of(record[name]))
        return {(name, WEEKDAY.sub("", unquote(text))) for name, text in texts}

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    unmatched = list(map(values, true))
    for name, _ in (value for record in unmatched for value in record):
        counts[name]["true"] += 1
    for record in map(values, given):
        nearest = max(unmatched, key=lambda other: len(other & record), default=set())
        if nearest & record:
            unmatched.remove(nearest)
        for value in record:
            counts[value[0]]["right" if value in nearest else "wrong"] += 1
    return counts


def report(name: str, origin: str, pages: dict[str, str], given: dict[str, list[Record]]) -> list[float]:
    """The share of the true values recovered, and of the given ones wrong, on pages of the marked kind."""
    design, fields = WRAPPERS[name]["after"], defaultdict[str, Counter[str]](Counter)
    for path in (path for path in pages if re.fullmatch(design["pages"], path)):
        true = true_records(design, origin + path, pages[path])
        if not any(any(record.values()) for record in true):
            continue  # left behind in the old design
        for field, counts in tally(true, given.get(origin + path, [])).items():
            fields[field] += counts
    total = sum(fields.values(), Counter[str]())
    shares = [total["right"] / total["true"], total["wrong"] / max(total["right"] + total["wrong"], 1)]
    others = sum(not re.fullmatch(design["pages"], url.removeprefix(origin)) for url in given if given[url])
    details = " ".join(f"{field}={c['right']}/{c['true']}-{c['wrong']}" for field, c in fields.items())
    print(f"{name:17} recovered {shares[0]:.3f}, wrong {shares[1]:.3f}; {details}; {others} other pages")
    return shares


def crawl(folder: Path, urls: list[str]) -> dict[str, list[Record]]:
    (folder / "seeds.txt").write_text("\n".join(urls))
    tucuxi = [str(Path(sys.executable).with_name("tucuxi"))]
    arguments = ["seeds=seeds.txt", "wrapper=wrapper.json", "follow=false", "render=never", "job=job"]
    options = [*(part for each in arguments for part in ("-a", each)), "-s", "DOWNLOAD_DELAY=0"]
    subprocess.run([*tucuxi, "crawl", "wrapper", *options], cwd=folder, check=True, capture_output=True)
    subprocess.run(
        [*tucuxi, "export", "job", "records", "-o", "out.jsonl"], cwd=folder, check=True, capture_output=True
    )
    given = defaultdict(list)
    for record in map(json.loads, (folder / "out.jsonl").read_text().splitlines()):
        given[record["_url"]].append(record)
    return given


def measure(name: str, root: Path) -> list[float]:
    site = name.partition("-")[0]
    old, new = pages_in(root / f"{site}-before"), pages_in(root / f"{site}-after")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200 if self.path in new else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(new.get(self.path, "").encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        examples = marks(WRAPPERS[name]["before"], origin, old)
        Path(folder, "wrapper.json").write_text(learn(examples).to_json())
        paths = sample(WRAPPERS[name]["after"], new, [each.url.removeprefix(origin) for each in examples])
        given = crawl(Path(folder), [origin + path for path in paths])
        server.shutdown()
    return report(name, origin, {path: new[path] for path in paths}, given)


if __name__ == "__main__":
    results = [measure(name, Path(sys.argv[1])) for name in sys.argv[2:] or WRAPPERS]
    print("mean: recovered {:.3f}, wrong {:.3f}".format(*map(fmean, zip(*results, strict=True))))
