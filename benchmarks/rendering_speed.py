"""Pages per CPU second on sites that scripts build, beside Crawlee's AdaptivePlaywrightCrawler.

    python benchmarks/rendering_speed.py PYTHON

PYTHON has `crawlee[adaptive-crawler,parsel]` installed. Both crawlers use the same browser.
The CPU is that of a crawler's whole process tree, start-up included. A page counts if all its text was kept.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import psutil

TUCUXI = str(Path(sys.executable).with_name("tucuxi"))
SITES = {"rendered": (0, 30), "mixed": (90, 10)}  # static pages, and pages that a script builds
SAMPLE_SECONDS = 0.1
LINKS, PARAGRAPHS, PARAGRAPH_WORDS = 5, 6, 60
WORDS = "the a of in and with bird feather nest river reed morning builds finds sees small grey over".split()  # noqa: SIM905
PAGE = '<!doctype html><html lang="en"><title>Notes</title><main>{}</main><script src="/app.js"></script>'
SCRIPT = """
const main = document.querySelector("main");
if (!main.innerHTML)
  fetch(location.pathname + ".json").then(r => r.json()).then(html => main.innerHTML = html);
"""
# It is told what to wait for, as its manual advises: a page without that goes to the browser.
CRAWLEE = """
import asyncio, json, os, sys
from crawlee.crawlers import AdaptivePlaywrightCrawler

async def main(seed, browser):
    loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    launch = {"executable_path": browser, "args": ["--disable-gpu", loopback_only]}
    launch["chromium_sandbox"] = os.geteuid() != 0
    crawler = AdaptivePlaywrightCrawler.with_parsel_static_parser(
        playwright_crawler_specific_kwargs={"browser_launch_options": launch}
    )

    @crawler.router.default_handler
    async def keep(context):
        page = await context.parse_with_static_parser("main p:first-child")
        await context.push_data({"url": context.request.url, "text": " ".join(page.css("p::text").getall())})
        await context.enqueue_links()

    await crawler.run([seed])
    with open("texts.jsonl", "w") as file:
        async for row in (await crawler.get_dataset()).iterate_items():
            print(json.dumps(row), file=file)

asyncio.run(main(*sys.argv[1:]))
"""


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is for the figures."""


def write_site(folder: Path, static: int, built: int) -> dict[str, list[str]]:
    """Gives the paragraphs of each page by its path, the seed first. Links reach every page."""
    rng = random.Random(0)
    paths = [f"/notes/{n}.html" for n in range(static)] + [f"/app/{n}.html" for n in range(built)]
    texts = {}
    for path, following in zip(paths, paths[1:] + paths[:1], strict=True):
        texts[path] = [" ".join(rng.choices(WORDS, k=PARAGRAPH_WORDS)) for _ in range(PARAGRAPHS)]
        html = "".join(f"<p>{text}.</p>" for text in texts[path])
        html += " ".join(f'<a href="{link}">bird</a>' for link in (following, *rng.sample(paths, LINKS)))
        file = folder / path[1:]
        file.parent.mkdir(exist_ok=True)
        is_built = path.startswith("/app/")
        file.write_text(PAGE.format("" if is_built else html))
        if is_built:
            Path(f"{file}.json").write_text(json.dumps(html))
    (folder / "app.js").write_text(SCRIPT)
    return texts


@contextmanager
def served(static: int, built: int) -> Iterator[dict[str, list[str]]]:
    with (
        TemporaryDirectory() as folder,
        ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=folder)) as server,
    ):
        texts = write_site(Path(folder), static, built)
        Thread(target=server.serve_forever, daemon=True).start()
        yield {f"http://127.0.0.1:{server.server_port}{path}": text for path, text in texts.items()}
        server.shutdown()


def cpu_seconds(command: list[str], folder: str) -> float:
    """Sampled, because nobody may reap the browser's processes. Each process's last instant is missed."""
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    used: dict[psutil.Process, float] = {}
    log = Path(folder, "log")
    with log.open("w") as output:
        root = psutil.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
        while root.poll() is None:
            for process in {root, *root.children(recursive=True), *used}:
                with suppress(psutil.NoSuchProcess):
                    used[process] = sum(process.cpu_times()[:2])
            time.sleep(SAMPLE_SECONDS)
    if root.returncode:
        sys.exit(log.read_text())
    return sum(used.values())


def tucuxi(seed: str, folder: str, browser: str) -> float:
    crawl = f"crawl focused -a measure=cohesion -a thesaurus=bird,feather,nest -a job=job -a seeds={seed}"
    settings = ["-s", "DOWNLOAD_DELAY=0", "-s", f"TUCUXI_BROWSER={browser}"]
    seconds = cpu_seconds([TUCUXI, *crawl.split(), *settings], folder)
    export = [TUCUXI, "export", "job", "texts", "-o", "texts.jsonl"]
    subprocess.run(export, cwd=folder, check=True, capture_output=True)
    return seconds


def crawlee(python: str, seed: str, folder: str, browser: str) -> float:
    return cpu_seconds([python, "-c", CRAWLEE, seed, browser], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description="Pages per CPU second on sites that scripts build.")
    parser.add_argument("python", type=os.path.abspath, help="a Python that has Crawlee")
    parser.add_argument("--browser", default="/usr/bin/chromium")
    arguments = parser.parse_args()
    for site, sizes in SITES.items():
        for name, crawl in {"Tucuxi": tucuxi, "Crawlee": partial(crawlee, arguments.python)}.items():
            with served(*sizes) as texts, TemporaryDirectory() as folder:
                seconds = crawl(next(iter(texts)), folder, arguments.browser)
                rows = map(json.loads, Path(folder, "texts.jsonl").read_text().splitlines())
                kept = {row["url"]: row["text"] for row in rows}
            whole = sum(all(text in kept.get(url, "") for text in texts[url]) for url in texts)
            print(
                f"{site:9}{name:8}{whole / seconds:5.2f} pages a CPU second: "
                f"{whole} of {len(texts)} with their text, in {seconds:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
