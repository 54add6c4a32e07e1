"""The archives of several jobs as one, since one worker may fetch a file for another's page."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.crawling.archive.holdings import MOST_NEEDS, Holdings, Need
from tucuxi_scrapy.crawling.archive.page_loads import BrowserRequest
from tucuxi_scrapy.crawling.archive.warc_index import HeldCapture
from tucuxi_scrapy.crawling.audit.reasons import fault_of
from tucuxi_scrapy.web.html.resources import names_files


class Held(NamedTuple):
    holdings: Holdings
    capture: HeldCapture


class Collection:
    def __init__(self, job_folders: Iterable[Path]) -> None:
        self.holdings = {folder: Holdings(folder) for folder in job_folders}

    def close(self) -> None:
        for holdings in self.holdings.values():
            holdings.close()

    def find(self, own: Holdings, url: str, method: str = "GET", body: bytes | None = None) -> Held | None:
        """The capture in the page's own job, unless another job has a better one."""
        faulty = None
        for holdings in dict.fromkeys([own, *self.holdings.values()]):
            if capture := holdings.capture_of(url, method, body):
                if not fault_of(capture):
                    return Held(holdings, capture)
                faulty = faulty or Held(holdings, capture)
        return faulty

    def needs_of(self, own: Holdings, page: str, replayed: Iterable[BrowserRequest]) -> list[Need]:
        """With what a replay of it asked for. Only what a GET fetches is looked for in other jobs."""
        needs = {_key(need): need for need in own.needs_of(page)}
        for asked in replayed:
            need = Need(asked.url, asked.method, page, None, asked)
            if asked.method == "GET" or not asked.status:
                needs.setdefault(_key(need), need)
        unmet = deque(filter(_is_unmet, needs.values()))
        while unmet and len(needs) < MOST_NEEDS:
            need = unmet.popleft()
            if need.method == "GET" and (held := self.find(own, need.url)):
                needs[_key(need)] = need._replace(capture=held.capture)
                for further in held.holdings.needs_of(need.url) if _leads_on(held.capture) else ():
                    if needs.setdefault(_key(further), further) is further and _is_unmet(further):
                        unmet.append(further)
        return list(needs.values())


def _key(need: Need) -> tuple[str, str, str | None]:
    return need.url, need.method, need.request.request_digest if need.request else ""


def _is_unmet(need: Need) -> bool:
    return not need.capture or bool(fault_of(need.capture))


def _leads_on(capture: HeldCapture) -> bool:
    return bool(capture.location) or names_files(capture.media_type)
