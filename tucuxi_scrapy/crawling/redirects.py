"""A visit that moves to another URL waits its turn there, under the scope and that host's rules."""

from typing import Any

from scrapy.exceptions import IgnoreRequest
from scrapy.settings import BaseSettings

from tucuxi_scrapy.crawling.scrapy_settings import is_set
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.admission import Admission
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.web.sessions import without_session

BAD_REDIRECT = "bad redirect"
INTERNAL_REDIRECTS = 5  # RFC 9309 asks for this many, whatever the settings say


class Redirector:
    def __init__(self, admission: Admission, settings: BaseSettings) -> None:
        self._admission = admission
        self._most = settings.getint("REDIRECT_MAX_TIMES")
        is_adjusted = is_set(settings, "REDIRECT_PRIORITY_ADJUST")
        self._adjustment = settings.getint("REDIRECT_PRIORITY_ADJUST") if is_adjusted else 0

    def move(self, visit: Visit, target: str | None, meta: dict[str, Any] | None = None) -> None:
        """Ends the visit and queues the target, with `meta`. Raises IgnoreRequest if it leads nowhere."""
        link = visit.link
        if target is None:
            raise IgnoreRequest(f"{BAD_REDIRECT}: it leads to no http or https URL")
        chain = [*visit.meta.get("redirects", []), link.url]
        # A site that insists on a session id gets it back.
        if without_session(target) not in chain:
            target = without_session(target)
        if target in chain:
            raise IgnoreRequest(f"{BAD_REDIRECT}: it goes round in a loop")
        most = INTERNAL_REDIRECTS if visit.is_internal else self._most
        if len(chain) > most:
            raise IgnoreRequest(f"{BAD_REDIRECT}: more than {most} in a row")

        kept = {name: value for name, value in visit.meta.items() if name != "replacement"}
        meta = {"found_on": link.parent} | kept | {"redirects": chain} | (meta or {})
        moved = link._replace(
            url=target, parent=link.url, meta=meta, priority=link.priority + self._adjustment
        )
        visit.end(State.PASSED)
        if visit.is_internal:
            visit.links.append(moved._replace(key=f"{visit.lease.key} >"))
            return
        visit.redirected_to = target
        if reason := self._admission.refusal(target):
            visit.refused[target] = reason
        else:
            visit.links.append(moved)
