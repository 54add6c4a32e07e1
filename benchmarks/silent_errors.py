"""Counts what a wrapper crawl gets wrong without saying so: python benchmarks/silent_errors.py FOLDER

FOLDER holds the built sites that silent_errors.toml describes. For each, `tucuxi learn` gets three marked
pages, and `tucuxi crawl wrapper` then reads others, on loopback, three times: with single fields edited, in a
new design, and in the old design again with the wrapper that the second crawl left.
"""

import argparse
import json
import random
import subprocess
import sys
import threading
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from changed_pages import EDITS, Page, Record, Site, changed_page

MARKED_PAGES, MARKED_ROWS = 3, 3
CRAWLED_PAGES, OTHER_PAGES = 24, 8
SILENT = ("wrong", "missing", "lost", "stray")  # a value; a value of a row; a whole row; no record's

Row = dict[str, Any]


class Outcome(NamedTuple):
    """What became of one value."""

    change: str
    kind: str  # one of SILENT, "right" or "withheld"
    detail: str


def drawn_pages(name: str, site: Site, folder: Path, origin: str, seed: int) -> dict[str, list[Page]]:
    """The pages to mark, and those of each crawl."""
    rng, folder = random.Random(f"{seed} {name}"), folder / name.split()[0]

    def page(file: Path, change: str, of: Site | None = site) -> Page:
        path = quote(file.relative_to(folder).as_posix().removesuffix("index.html"))
        return changed_page(file, f"{origin}/{path}", of, change, rng)

    def shuffled(pattern: str) -> list[Path]:
        files = [file for file in sorted(folder.glob(pattern)) if file.stat().st_size > 1000]  # no redirects
        return rng.sample(files, len(files))

    files = [file for pattern in site["pages"] for file in shuffled(pattern)]
    files = rng.sample(files, min(len(files), MARKED_PAGES + CRAWLED_PAGES))
    files = [file for file in files if page(file, "unchanged").records]
    groups = [shuffled(pattern) for pattern in site["others"]]
    others = [file for at in range(OTHER_PAGES) for group in groups for file in group[at : at + 1]]

    def crawl(*changes: str) -> list[Page]:
        own = map(page, files[MARKED_PAGES:], cycle(changes))
        marked = (page(file, changes[0]) for file in files[:MARKED_PAGES])
        # The marked pages are crawled, as they would be, but not counted.
        uncounted = (each._replace(change="marked") for each in marked)
        return [*uncounted, *own, *(page(file, changes[0], None) for file in others[:OTHER_PAGES])]

    return {
        "marked": [page(file, "unchanged") for file in files[:MARKED_PAGES]],
        "edited": crawl("unchanged", *EDITS, "unchanged"),
        "redesigned": crawl("redesigned"),
        "back": crawl("changed back"),
    }


def outcomes(page: Page, rows: list[Row], is_reported: bool) -> Iterator[Outcome]:
    """`is_reported` says that the crawl asked for a mark on this page, or on its design."""
    pairs = _paired(page.before, rows)
    spare = [row for number, row in enumerate(rows) if number not in pairs.values()]
    is_reported = is_reported or any(row["_doubts"] for row in spare)
    for number, record in enumerate(page.records):
        row = rows[pairs[number]] if number in pairs else None
        for name, true in record.items():
            if row is None:
                kind = "withheld" if is_reported else "lost"
            elif row[name]:
                kind = "right" if _is_same(row[name], page.before[number][name]) else "wrong"
            else:
                is_doubted = any(doubt.startswith(f"{name}:") for doubt in row["_doubts"])
                kind = "withheld" if is_doubted else "missing"
            if true or kind == "wrong":
                read = row and (row[name] or row["_doubts"])
                yield Outcome(page.change, kind, f"{page.url} {name}: {true!r}, read {read!r}")
    for row in spare:
        for name in (name for name in row if row[name] and not name.startswith("_")):
            yield Outcome(page.change, "stray", f"{page.url} {name}: read {row[name]!r}")


def _paired(records: list[Record], rows: list[Row]) -> dict[int, int]:
    """The number of each record's row: those with the most values in common go first."""
    if len(records) == len(rows):
        return {number: number for number in range(len(rows))}
    shared = {
        (one, other): sum(_is_same(rows[other][name], true) for name, true in records[one].items())
        for one, other in product(range(len(records)), range(len(rows)))
    }
    pairs: dict[int, int] = {}
    for one, other in sorted(shared, key=lambda pair: -shared[pair]):
        if shared[one, other] and one not in pairs and other not in pairs.values():
            pairs[one] = other
    return pairs


def _is_same(read: str | None, true: str | None) -> bool:
    return bool(read and true) and len({"".join(unquote(text or "").split()) for text in (read, true)}) == 1


@contextmanager
def serving(pages: dict[str, str]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def trial(name: str, site: Site, options: argparse.Namespace) -> list[Outcome]:
    served: dict[str, str] = {}
    with serving(served) as origin, TemporaryDirectory() as scratch:

        def run(pages: list[Page], *arguments: str) -> subprocess.CompletedProcess[str]:
            served.update({urlsplit(page.url).path: page.html for page in pages})
            command = [options.tucuxi, *arguments, "-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0"]
            return subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)

        crawls = drawn_pages(name, site, options.folder, origin, options.seed)
        marked = crawls.pop("marked")
        marks = (json.dumps({"url": page.url, "records": page.records[:MARKED_ROWS]}) for page in marked)
        Path(scratch, "marks.jsonl").write_text("\n".join(marks))
        if (learned := run(marked, "learn", "marks.jsonl", "-o", "wrapper.json")).returncode:
            print(f"{name} is left out: {learned.stderr.strip()}", file=sys.stderr)
            return []
        found = []
        for job, pages in crawls.items():
            Path(scratch, "seeds.txt").write_text("\n".join(page.url for page in pages))
            wrapper = "redesigned/wrapper.json" if job == "back" else "wrapper.json"
            given = (f"-a{each}" for each in (f"wrapper={wrapper}", "seeds=seeds.txt", f"job={job}"))
            crawled = run(
                pages, "crawl", "wrapper", *given, "-afollow=false", "-arender=never", "-O", f"{job}.jsonl"
            )
            crawled.check_returncode()
            rows = list(map(json.loads, Path(scratch, f"{job}.jsonl").read_bytes().splitlines()))
            asks = [line for line in crawled.stderr.splitlines() if line.startswith("Needs a mark")]
            found += crawl_outcomes(job, pages, rows, asks)
        return found


def crawl_outcomes(job: str, pages: list[Page], rows: list[Row], asks: list[str]) -> Iterator[Outcome]:
    for page in (page for page in pages if page.change != "marked"):
        is_reported = any(job == "redesigned" or ask.endswith(page.url) for ask in asks)
        yield from outcomes(page, [row for row in rows if row["_url"] == page.url], is_reported)


def print_table(title: str, found: list[Outcome]) -> None:
    counts = defaultdict[str, Counter[str]](Counter)
    for change, kind, _ in found:
        counts[change][kind] += 1
    counts["all"] = Counter(outcome.kind for outcome in found)
    print(f"\n{title:14}", *(f"{kind:>8}" for kind in ("values", *SILENT)), "silent in 1,000", "withheld")
    for change, count in counts.items():
        values, silent = count.total() - count["stray"], sum(count[kind] for kind in SILENT)
        rates = f"{1000 * silent / values:15.1f} {count['withheld'] / values:8.1%}" if values else ""
        print(f"{change:14}", f"{values:8}", *(f"{count[kind]:8}" for kind in SILENT), rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--tucuxi", default=Path(sys.executable).with_name("tucuxi"), help="the command to run"
    )
    parser.add_argument("--only", default="", help="the sites whose names hold this")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each error, except on held-out sites")
    options = parser.parse_args()
    sites = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    names = [name for name in sites if options.only in name]
    found = defaultdict[str, list[Outcome]](list)
    with ThreadPoolExecutor(2) as pool:
        for name, own in zip(names, pool.map(lambda n: trial(n, sites[n], options), names), strict=True):
            print(name, dict(Counter(outcome.kind for outcome in own)), file=sys.stderr)
            found["held out" if sites[name].get("held_out") else "studied"] += own
    for outcome in found.get("studied", []) if options.show else ():
        if outcome.kind != "right":
            print(*outcome, sep=": ")
    for title, own in found.items():
        print_table(title, own)


if __name__ == "__main__":
    main()
