"""A web on loopback, and the real `tucuxi` command pointed at it."""

import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from threading import Event, Thread
from urllib.parse import urlsplit

from forking import ForkedProcess, can_fork

from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter

TUCUXI = Path(sys.executable).with_name("tucuxi")


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200  # 0 drops the connection
    headers: dict = field(default_factory=dict)
    wait: float = 0.0
    raw: object = None  # pieces of bytes that are sent in place of all this, before the connection is closed


@dataclass
class Hit:
    url: str
    method: str
    headers: dict
    body: bytes
    arrived: float
    answered: float | None = None


def page(*links, title="Birds", text="", head="", **reply):
    anchors = "".join(f'<a href="{link}">this</a> ' for link in links)
    return Reply(f"<!doctype html><title>{title}</title>{head}<p>{text}</p>{anchors}", **reply)


def robots(rules, **reply):
    return Reply(rules, headers={"Content-Type": "text/plain"}, **reply)


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        web = self.server
        url = f"{web.scheme}://{self.headers['Host']}{self.path}" if self.path[0] == "/" else self.path
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        web.hits.append(hit := Hit(url, self.command, dict(self.headers), body, time.monotonic()))
        reply = web.answer(hit)
        web.closing.wait(reply.wait + web.lag)
        hit.answered = time.monotonic()
        if reply.raw or not reply.status:
            self.wfile.writelines(reply.raw or ())
            self.close_connection = True
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def do_CONNECT(self):
        self.server.hits.append(Hit(f"https://{self.path}/", "CONNECT", {}, b"", time.monotonic()))
        self.send_error(403 if self.path.startswith("refused.") else 501)

    def log_message(self, *args):
        pass


class Web(ThreadingHTTPServer):
    """A proxy that answers for every host itself, and never connects out. It is a plain server too.

    `pages` maps a URL to a Reply, to a list of them given out in turn, or to a function of the Hit.
    `fallback` is such a function for every other URL. `lag` slows every reply, so that a crawl is still
    running when a test acts on it.
    """

    request_queue_size = 128

    def __init__(self, tls=None, address="127.0.0.1"):
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        super().__init__((address, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.scheme = "https" if tls else "http"
        self.origin = f"{self.scheme}://127.0.0.1:{self.server_port}"
        self.pages, self.hits, self.closing = {}, [], Event()
        self.fallback, self.lag = lambda hit: None, 0.0
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *args):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # tests kill their crawlers
            super().handle_error(request, client_address)

    def answer(self, hit):
        reply = self.pages.get(hit.url, self.fallback)
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        return (reply(hit) if callable(reply) else reply) or Reply(status=404)

    def visits(self, host=None, robots=False):
        hits = [hit for hit in self.hits if host in (None, urlsplit(hit.url).netloc)]
        return [hit for hit in hits if robots or not hit.url.endswith("/robots.txt")]

    def asked(self, host=None, robots=False):
        return [hit.url for hit in self.visits(host, robots)]

    def gaps(self, host):
        """Seconds from each of the host's replies to the next request."""
        hits = self.visits(host, robots=True)
        return [after.arrived - before.answered for before, after in pairwise(hits)]

    def tree(self, size, hosts):
        """Pages that have one link in each, so that a lost page loses all below it."""
        urls = [f"http://h{n % hosts}.test/{n}" for n in range(size)]
        children = {url: urls[3 * n + 1 : 3 * n + 4] for n, url in enumerate(urls)}
        self.pages |= {url: page(*links, text=f"The bird at {url}") for url, links in children.items()}
        return children


class Tucuxi:
    """Runs commands in a scratch folder, with the web as their proxy."""

    def __init__(self, folder, web):
        self.folder, self.started = folder, []
        # A second process to parse in would take longer to start than a small crawl's pages to parse.
        self.quick_settings = {"TUCUXI_RETRY_DELAY": 0.05, "TUCUXI_PROCESSES": 1}
        self.env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.env |= {"http_proxy": web.origin, "https_proxy": web.origin, "COLUMNS": "160"}

    def start(self, *words, program=TUCUXI, forked=False, **options):
        """A new interpreter, fit to be signalled, killed or measured, unless it may be `forked`."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.folder} | options
        process = ForkedProcess if forked and can_fork(self.env, **options) else subprocess.Popen
        self.started.append(process([program, *map(str, words)], env=self.env, text=True, **options))
        return self.started[-1]

    def run(self, *words, status=0, **options):
        options.setdefault("forked", "program" not in options)
        return finish(self.start(*words, **options), status)

    def run_patched(self, script, *words):
        """`script` changes something that has been imported, and then calls `main`."""
        return self.run("-c", script, *words, program=sys.executable, forked=True)

    def crawl_words(self, seeds, *more, spider="focused", settings=None, **arguments):
        defaults = {"thesaurus": "bird,feather,nest", "measure": "cohesion"} if spider == "focused" else {}
        defaults |= {"contact": "ops@example.org"} if spider == "national" else {}
        arguments = defaults | {"seeds": seeds, "job": "job"} | arguments
        settings = {"DOWNLOAD_DELAY": 0} | self.quick_settings | (settings or {})
        words = ["crawl", spider, *more]
        for flag, values in (("-a", arguments), ("-s", settings)):
            words += [
                w for name, value in values.items() if value is not None for w in (flag, f"{name}={value}")
            ]
        return words

    def crawl(self, seeds, *more, status=0, **arguments):
        """An argument or a setting that is None is left out."""
        return self.run(*self.crawl_words(seeds, *more, **arguments), status=status)

    def start_crawl(self, seeds, *more, forked=False, **arguments):
        return self.start(*self.crawl_words(seeds, *more, **arguments), forked=forked)

    def export(self, table, *jobs):
        return [
            json.loads(line) for line in self.run("export", *(jobs or ["job"]), table).stdout.splitlines()
        ]

    def urls(self, *jobs):
        with Jobs(self.folder / job for job in jobs or ["job"]) as opened:
            return sorted(row["url"] for row in opened.pages())

    def failures(self, *jobs):
        with Jobs(self.folder / job for job in jobs or ["job"]) as opened:
            return {row["url"]: row["reason"] for row in opened.failures()}

    def refusal(self, *words):
        """The one line with which a command refuses its input."""
        [line] = self.run(*words, status=2).stderr.splitlines()
        return line


# `tucuxi` with a stand-in for DNS: every name is loopback, but for "gone" and "flaky" ones.
WITH_NAMES = """
import socket
from tucuxi_scrapy.cli import main
look_up, failures = socket.getaddrinfo, iter(range(4))
def getaddrinfo(name, *more, **options):
    if "gone" in name:
        raise socket.gaierror(socket.EAI_NONAME, "no such name")
    if "flaky" in name and next(failures, None) is not None:
        raise socket.gaierror(socket.EAI_AGAIN, "try again")
    return look_up("127.0.0.1", *more, **options)
socket.getaddrinfo = getaddrinfo
main()
"""


def make_job(folder, rows):
    with JobWriter(folder) as job:
        for each in rows:
            job.add_page(each)
        job.commit()
    return folder


def finish(process, status=0):
    stdout, stderr = process.communicate(timeout=90)
    assert process.returncode == status, stderr
    assert "Traceback" not in (stderr or ""), stderr
    return subprocess.CompletedProcess(process.args, status, stdout, stderr)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
