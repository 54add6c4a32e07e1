"""The user's cookies and headers, and how each site's session stands."""

import logging
import os
import re
import secrets
import time
from collections import Counter
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NoReturn, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.startup.scrapy_settings import secret_files
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup, exit_on_input_error
from tucuxi_scrapy.crawling.startup.stored_settings import signature
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.auth.cookies import SiteJars, read_cookies
from tucuxi_scrapy.web.auth.credentials import Credentials, read_headers
from tucuxi_scrapy.web.urls.hosts import registered_domain
from tucuxi_scrapy.web.urls.normalising import host_of, respell
from tucuxi_scrapy.web.urls.prefixes import typed_url

logger = logging.getLogger(__name__)

ANONYMOUS = "tucuxi_anonymous"  # in the `meta` of a request that is to get no secret
RENEWED = "renewed cookies"  # among the flags of a response whose Set-Cookie headers were taken off
NOT_SIGNED_IN = "not signed in"  # the kind of failure
MOST_REFUSALS = 5  # in a row. Fewer may be pages that this user has no right to see

_is_secret_header = re.compile(r"cookie|auth|token|key|session").search


class SignIn:
    """An extension that comes before the job is opened, so that a mistake in a file leaves no job behind."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, arguments, settings = crawler, CrawlSetup.of(crawler).arguments, crawler.settings
        cookies_file = _file(arguments.cookies_file or settings["TUCUXI_COOKIES_FILE"])
        headers_file = _file(arguments.headers_file or settings["TUCUXI_HEADERS_FILE"])
        if not (cookies_file or headers_file):
            raise NotConfigured
        cookies, now = read_cookies(cookies_file) if cookies_file else [], time.time()
        if cookies and all(cookie.ends_at and cookie.ends_at < now for cookie in cookies):
            raise InputError(f"Every cookie in {cookies_file} has expired; sign in and export them again.")
        self.jars = SiteJars(cookies)
        self.headers = read_headers(headers_file) if headers_file else Credentials()
        self._refusals = Counter[str]()  # in a row, by host
        crawler.signals.connect(self._warn_if_unused, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        with exit_on_input_error(crawler):
            return cls(crawler)

    def url_of(self, request: Request) -> str | None:
        """Its URL, if it goes out signed in."""
        url = None if request.meta.get(ANONYMOUS) else respell(request.url)
        return url if url and self.covers(url) else None

    def covers(self, url: str) -> bool:
        """A browser exports the cookies of all its sites, and only those that the user named are meant."""
        host = host_of(url)
        if (site := registered_domain(host)) in self.jars.given_sites:
            if Crawl.of(self._crawler).admission.is_seeded(host):
                self._named_sites.add(site)
            if site in self._named_sites:
                return True
        return bool(self.headers.headers_for(url))

    def has_expired(self, url: str) -> bool:
        return self._refusals[host_of(url)] >= MOST_REFUSALS

    def note_page(self, url: str) -> None:
        if not self.has_expired(url):
            self._refusals.pop(host_of(url), None)

    def note_refusal(self, visit: Visit, sign: str) -> NoReturn:
        """A URL counts in one run only, or some that are never allowed would stop every run."""
        host, note = host_of(visit.link.url), f"{NOT_SIGNED_IN} {visit.link.url}"
        if not Crawl.of(self._crawler).frontier.note(note):
            visit.notes[note] = "refused"
            self._refusals[host] += 1
            if self._refusals[host] == MOST_REFUSALS:
                logger.warning("The session at %s has expired, so its other pages wait for a new one.", host)
        self.defer(visit, sign)

    def defer(self, visit: Visit, sign: str) -> NoReturn:
        raise visit.defer(f"{NOT_SIGNED_IN}: {sign}; sign in again")

    def _warn_if_unused(self) -> None:
        if self.jars.given_sites and not self._named_sites:
            logger.warning("No cookie in your file is for a site that you named, so none was sent.")

    @cached_property
    def _named_sites(self) -> set[str]:
        crawl = Crawl.of(self._crawler)
        scope = (crawl.arguments.scope or "").replace(",", " ").replace(";", " ").split()
        seeded = filter(crawl.admission.is_seeded, map(host_of, crawl.admission.scope.seeds.urls))
        hosts = chain(seeded, map(host_of, filter(None, map(typed_url, scope))))
        return set(self.jars.given_sites.intersection(map(registered_domain, hosts)))


def identity_in(settings: BaseSettings) -> str:
    """Who the settings sign in as, or "" for nobody. No guess at a secret can be tested against it."""
    headers = {name.lower(): value for name, value in settings.getdict("DEFAULT_REQUEST_HEADERS").items()}
    given = [read_text(path) for path in map(_file, secret_files(settings)) if path]
    given += [str(value) for name, value in sorted(headers.items()) if value and _is_secret_header(name)]
    given += [settings[name] for name in ("HTTPAUTH_USER", "HTTPAUTH_PASS") if settings[name]]
    return (signature(given) or secrets.token_hex()) if given else ""


def _file(name: str | None) -> Path | None:
    """What names no file may be the secret itself, and so is not repeated."""
    if not name:
        return None
    if not os.path.exists(path := Path(name).expanduser()):  # noqa: PTH110
        raise InputError("The file of cookies or headers does not exist; give its path, and not its text.")
    return path
