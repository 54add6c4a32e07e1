"""A visit that moves to another URL waits its turn there, with the cookies that its redirects have set."""

import math
from typing import Any

from scrapy import Request
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import BaseSettings

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.startup.scrapy_settings import is_set
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import KIND, Link, State
from tucuxi_scrapy.web.urls.normalising import without_session

BAD_REDIRECT = "bad redirect"
INTERNAL_REDIRECTS = 5  # RFC 9309 asks for this many, whatever the settings say

COOKIES = "redirect_cookies"  # in the `meta` of a link or a request, until its chain ends
MAX_COOKIES = 50
MAX_COOKIE_BYTES = 4096  # as in browsers

ChainCookies = list[list[str]]
"""Each Set-Cookie header, after the URL that sent it. It is stored as JSON."""


class Redirector:
    def __init__(self, crawl: Crawl, settings: BaseSettings) -> None:
        self._admission, self._frontier = crawl.admission, crawl.frontier
        self._most = settings.getint("REDIRECT_MAX_TIMES")
        is_adjusted = is_set(settings, "REDIRECT_PRIORITY_ADJUST")
        self._adjustment = settings.getint("REDIRECT_PRIORITY_ADJUST") if is_adjusted else 0

    def move(
        self,
        visit: Visit,
        target: str | None,
        meta: dict[str, Any] | None = None,
        *,
        sets_cookie: bool = False,
    ) -> None:
        """Ends the visit and queues the target, with `meta`. Raises IgnoreRequest if it leads nowhere."""
        link = visit.link
        if target is None:
            raise IgnoreRequest(f"{BAD_REDIRECT}: it leads to no http or https URL")
        chain = [*visit.meta.get("redirects", []), link.url]
        # A site that insists on a session id gets it back, and a replay asks for a requisite with it.
        if not visit.policy.is_embedded and without_session(target) not in chain:
            target = without_session(target)
        # A URL may answer differently once a cookie has been set.
        before_cookie = len(chain) if sets_cookie else visit.meta.get("before_cookie", 0)
        if target in chain[before_cookie:]:
            raise IgnoreRequest(f"{BAD_REDIRECT}: it goes round in a loop")
        most = INTERNAL_REDIRECTS if visit.policy.is_internal else self._most
        if len(chain) > most:
            raise IgnoreRequest(f"{BAD_REDIRECT}: more than {most} in a row")

        kept = {name: value for name, value in visit.meta.items() if name != "replacement"}
        if visit.policy.is_for_page:
            kept.pop(KIND, None)  # the target is a link like any other
        meta = {"found_on": link.parent} | kept | {"redirects": chain} | (meta or {})
        moved = link._replace(
            url=target, parent=link.url, meta=meta, priority=link.priority + self._adjustment, key=None
        )
        if before_cookie:
            moved = self._with_cookies(visit, moved, meta | {"before_cookie": before_cookie})
        visit.end(State.NO_PAGE)
        if not visit.policy.is_for_page:
            visit.links.append(moved._replace(key=f"{visit.lease.key} >"))
            return
        visit.redirected_to = target
        if reason := self._admission.refusal(target):
            visit.refused[target] = reason
        else:
            visit.links.append(moved)

    def _with_cookies(self, visit: Visit, moved: Link, meta: dict[str, Any]) -> Link:
        """A known URL is asked again only if it has redirected, so that no page is fetched twice.

        It is either in this chain, or a check for cookies that an earlier chain has passed.
        """
        chain = meta["redirects"]
        if "before_cookie" in visit.meta and visit.link.url not in chain[:-1]:
            visit.notes[cookie_check_note(visit.link.url)] = "passed"
        # It goes before its equals, any of which may lead to the same check.
        moved = moved._replace(meta=meta, priority=math.nextafter(moved.priority, math.inf))
        if moved.url in chain:
            if moved.url != chain[0]:
                visit.notes[cookie_check_note(moved.url)] = ""
            moved = moved._replace(parent=meta["found_on"])
        elif not self._frontier.note(cookie_check_note(moved.url)):
            return moved
        return moved._replace(key=f"redirect {len(chain)} of {chain[0]}", evidence=None)


def cookie_check_note(url: str) -> str:
    return f"cookie check {url}"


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
