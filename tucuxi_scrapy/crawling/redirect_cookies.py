"""The cookies that a chain of redirects sets. They go to the rest of that chain, even with cookies off."""

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response

MAX_COOKIES = 50
MAX_COOKIE_BYTES = 4096  # as in browsers

ChainCookies = list[list[str]]
"""Each Set-Cookie header, after the URL that sent it. It is stored as JSON."""


def new_cookies(response: Response, earlier: ChainCookies) -> ChainCookies:
    """Those that are not just repeated."""
    latest = dict(_name_and_value(header) for _, header in earlier)
    headers = (value.decode("latin-1") for value in response.headers.getlist(b"Set-Cookie"))
    return [
        [response.url, header]
        for header in headers
        if len(header) <= MAX_COOKIE_BYTES and _name_and_value(header) not in latest.items()
    ]


def send_cookies(request: Request, cookies: ChainCookies) -> None:
    """Scrapy's middleware judges their domains, paths and dates. Other cookies of the request stay."""
    jar, probe = CookiesMiddleware(), Request(request.url)
    for url, header in cookies:
        jar.process_response(Request(url), Response(url, headers={b"Set-Cookie": header.encode("latin-1")}))
    jar.process_request(probe)
    names = {_name_and_value(header)[0] for _, header in cookies}
    own = (request.headers.pop(b"Cookie", None) or [b""])[-1].split(b";")
    kept = [pair.strip() for pair in own if pair and _name_and_value(pair.decode("latin-1"))[0] not in names]
    if pairs := kept + probe.headers.getlist(b"Cookie"):
        request.headers[b"Cookie"] = b"; ".join(pairs)


def _name_and_value(header: str) -> tuple[str, str]:
    name, _, value = header.partition(";")[0].partition("=")
    return name.strip(), value.strip()
