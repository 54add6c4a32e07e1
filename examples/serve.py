"""Serves the example web: each folder of `web/` is a host, on a loopback port of its own.
Three more come from `countries.py`.

In a page, `http://birds.example` stands for the host in the folder `birds`. The comments
`<!-- menu -->` and `<!-- footer -->` stand for that host's `_menu.html` and `_footer.html`.
"""

import argparse
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread
from typing import Any
from urllib.parse import urlsplit

import countries

WEB = Path(__file__).parent / "web"
HOSTS = ("magazine", "birds", "kitchen", "machines", *countries.HOSTS, "sightings")
MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
REDIRECTS = {("birds", "/owls.html"): "/species/barn-owl.html"}


class Site(BaseHTTPRequestHandler):
    def __init__(self, host: str, origins: dict[str, str], *args: Any) -> None:
        self.host = host
        self.origins = origins
        super().__init__(*args)

    def do_GET(self) -> None:
        _, _, path, query, _ = urlsplit(self.path)
        folder = (WEB / self.host).resolve()
        file = (folder / (path.lstrip("/") or "index.html")).resolve()
        if location := REDIRECTS.get((self.host, path)):
            self.send_response(HTTPStatus.MOVED_PERMANENTLY)
            self.send_header("Location", location)
            self.end_headers()
        elif page := countries.page_of(self.host, path, query):
            self.send_text(page, "text/html")
        elif file.is_relative_to(folder) and file.is_file():
            self.send_file(file)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def send_file(self, file: Path) -> None:
        text = file.read_text("utf-8")
        for part in ("menu", "footer"):
            if (comment := f"<!-- {part} -->") in text:
                text = text.replace(comment, (WEB / self.host / f"_{part}.html").read_text("utf-8"))
        text = re.sub(r"http://(\w+)\.example", lambda link: self.origins[link[1]], text)
        self.send_text(text, MEDIA_TYPES.get(file.suffix, "text/plain"))

    def send_text(self, text: str, media_type: str) -> None:
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: the terminal belongs to the crawl."""


@contextmanager
def example_web(first_port: int = 0) -> Iterator[dict[str, str]]:
    """Run the hosts, and yield their origins by name."""
    origins: dict[str, str] = {}
    with ExitStack() as stack:
        for index, host in enumerate(HOSTS):
            address = ("127.0.0.1", first_port + index if first_port else 0)
            server = stack.enter_context(ThreadingHTTPServer(address, partial(Site, host, origins)))
            origins[host] = f"http://127.0.0.1:{server.server_port}"
            Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
            stack.callback(server.shutdown)
        yield origins


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve the example web until Ctrl-C.")
    parser.add_argument("--port", type=int, default=0, help="the first of eight ports (default: free ones)")
    with example_web(parser.parse_args().port) as origins, suppress(KeyboardInterrupt):
        for host, origin in origins.items():
            print(f"{host:13}{origin}/", flush=True)
        Event().wait()


if __name__ == "__main__":
    main()
