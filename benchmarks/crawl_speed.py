"""Pages per CPU second of a national crawl, beside Scrapy's stock CrawlSpider, on a generated web.

Each crawler runs twice, for few pages and for many, and the difference leaves its start-up out.
"""

import asyncio
import os
import random
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

HOSTS, FEW, MANY = 200, 500, 3500
STOCK = """
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

class Stock(CrawlSpider):
    name = "stock"
    start_urls = open("seeds.txt").read().split()
    rules = [Rule(LinkExtractor(), follow=True)]
    custom_settings = dict(ROBOTSTXT_OBEY=True, TELNETCONSOLE_ENABLED=False, REMOTE_CONTROL_ENABLED=False)
"""
_letters = random.Random(0)
WORDS = ["".join(_letters.choices("aeioucdlmnprst", k=_letters.randint(2, 10))) for _ in range(10_000)]
TEXTS = [" ".join(_letters.choices(WORDS, k=58)) for _ in range(2000)]


def page(url: str) -> bytes:
    """About 27 KB, with a menu of 30 links, 20 more to its own host and 10 to others."""
    rng = random.Random(url)
    links = [f"/{n}" for n in (*range(30), *rng.sample(range(5000), 20))]
    links += [f"http://h{rng.randrange(HOSTS)}.test/{rng.randrange(5000)}" for _ in range(10)]
    body = "".join(f'<p>{rng.choice(TEXTS)} <a href="{link}">{rng.choice(WORDS)}</a></p>' for link in links)
    return f"<!doctype html><title>{url}</title>{body}".encode()


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """A proxy that answers for every host itself."""
    with suppress(OSError, asyncio.IncompleteReadError):
        while True:
            url = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
            body = b"" if url.endswith("robots.txt") else page(url)
            head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n"
            writer.write(head % len(body) + body)
    writer.close()


def cpu_seconds(words: list[str], port: int) -> tuple[float, int]:
    """And the bytes that the command left on disk."""
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with TemporaryDirectory() as folder:
        Path(folder, "seeds.txt").write_text("\n".join(f"http://h{n}.test/0" for n in range(HOSTS)))
        Path(folder, "stock.py").write_text(STOCK)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [str(Path(sys.executable).with_name(words[0])), *words[1:], "--nolog"]
        env["http_proxy"] = f"http://127.0.0.1:{port}"
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
        size = sum(path.stat().st_size for path in Path(folder).rglob("*"))
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, size


def main() -> None:
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(answer, "127.0.0.1", 0, backlog=1024))
    Thread(target=loop.run_forever, daemon=True).start()
    national = (
        "tucuxi crawl national -a seeds=seeds.txt -a scope=test -a contact=a@b.test -s DOWNLOAD_DELAY=0"
    )
    commands = {
        "national": f"{national} -a max_pages={{}}",
        "national with content": f"{national} -a content=true -a max_pages={{}}",
        "stock CrawlSpider": "scrapy runspider stock.py -s CLOSESPIDER_PAGECOUNT={}",
    }
    for name, command in commands.items():
        port = server.sockets[0].getsockname()[1]
        few, many = (cpu_seconds(command.format(pages).split(), port) for pages in (FEW, MANY))
        rate, size = (MANY - FEW) / (many[0] - few[0]), (many[1] - few[1]) / (MANY - FEW)
        print(f"{name:24}{rate:5.0f} pages a CPU second, {size / 1000:4.1f} KB of disk a page", flush=True)


if __name__ == "__main__":
    main()
