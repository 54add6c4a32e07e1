"""The verdict on a response: a page, a wall, a shell, or a failure with its reason.

A reason begins with its kind, which ends at the first colon.
"""

import re
from enum import Flag, auto
from http.client import responses
from urllib.parse import urlsplit

from OpenSSL import SSL
from scrapy import Request, exceptions
from scrapy.http import Response
from service_identity import CertificateError, VerificationError
from twisted.internet.error import ConnectError, DNSLookupError
from twisted.python.failure import Failure

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.parser import APPEARANCE, SIGN_IN_SIGNS, WALL_SIGNS
from tucuxi_scrapy.crawling.render.policy import ScriptDependence
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.web.html.wall_signs import Wall

TOO_LARGE = "larger than DOWNLOAD_MAXSIZE"
UNREACHABLE = "host unreachable"
PROXY_UNREACHABLE = "proxy unreachable"
STOPPED_ANSWERING = "the host has stopped answering"
NO_ROBOTS = "robots.txt could not be read"
NOT_FOUND = "soft error: the host gives the same for a URL that cannot exist"
REFUSALS = (401, 403, 407)  # the next run may have a password, or be let in

# As in "cf-mitigated: challenge", "x-amzn-waf-action: captcha" and "sg-captcha: challenge".
_names_defence = re.compile(rb"mitigated|waf-action|captcha", re.IGNORECASE).search
_names_challenge = re.compile(rb"challenge|captcha|block|deny", re.IGNORECASE).match

KINDS: dict[type[BaseException], str] = {
    exceptions.CannotResolveHostError: "the host's name was not found",
    exceptions.DownloadConnectionRefusedError: "connection refused",
    exceptions.DownloadTimeoutError: "no complete reply within DOWNLOAD_TIMEOUT",
    exceptions.DownloadCancelledError: TOO_LARGE,
    exceptions.ResponseDataLossError: "the reply was cut short",
}
_NO_CONNECTION = (
    KINDS[exceptions.CannotResolveHostError],
    KINDS[exceptions.DownloadConnectionRefusedError],
    KINDS[exceptions.DownloadTimeoutError],
    "TLS failed",
    "connection failed",
)
# Reasons that say nothing of the URL itself, and those in which its site has spoken of it.
_OUTAGES = (
    *_NO_CONNECTION,
    UNREACHABLE,
    PROXY_UNREACHABLE,
    STOPPED_ANSWERING,
    NO_ROBOTS,
    "HTTP 5",
    "HTTP 429",
)
_ANSWERS = ("HTTP 4", "soft error", "wall", "bad redirect", "forbidden by robots.txt")


class ProxyUnreachableError(exceptions.DownloadFailedError):
    """No connection to the user's own proxy could be made, so the site was never asked."""


class Verdict(Flag):
    PAGE = 0
    WALL = auto()  # it stands in a page's place, as a sign-in form does
    SHELL = auto()  # without its scripts it says next to nothing


def verdict_on_page(page: PageItem) -> Verdict:
    """By the signs that the crawl's features had the parser take."""
    appearance, signs = APPEARANCE.of(page), SIGN_IN_SIGNS.of(page)
    verdict = Verdict.PAGE
    if appearance and appearance.dependence is ScriptDependence.SHELL:
        verdict |= Verdict.SHELL
    if signs and signs.asks_to_sign_in:
        verdict |= Verdict.WALL
    return verdict


def wall_on(page: PageItem) -> Wall | None:
    """The wall that this page shows by itself."""
    if is_challenge(page.response):
        return Wall.CHALLENGE
    return signs.wall if (signs := WALL_SIGNS.of(page)) else None


def is_challenge(response: Response) -> bool:
    return any(
        _names_defence(name) and any(map(_names_challenge, values))
        for name, values in dict.items(response.headers)
    )


def verdict_on_result(result: internals.Result) -> tuple[State, str | None]:
    """Of a visit that no middleware has decided, with the reason if it failed."""
    if isinstance(result, Failure):  # a later run may have more memory, or a higher limit
        reason = describe(result.value)
        may_pass = isinstance(result.value, OSError) or reason.startswith(TOO_LARGE)
        return State.DEFERRED if may_pass else State.FAILED, reason
    if isinstance(result, Request):
        return State.NO_PAGE, None
    if 200 <= result.status < 300:
        return State.FETCHED, None
    return State.DEFERRED if result.status in REFUSALS else State.FAILED, describe_status(result.status)


def describe(error: BaseException | None) -> str:
    if kind := KINDS.get(type(error or Exception())):
        return kind
    if isinstance(error, ProxyUnreachableError):
        return f"{PROXY_UNREACHABLE}: {error}"
    if internals.is_too_large_decompressed(error):
        return f"{TOO_LARGE}: once decompressed"
    if internals.is_refused_by_proxy(error):
        return f"{UNREACHABLE}: the proxy refused it"
    if internals.is_tunnel_failure(error):
        return f"{UNREACHABLE}: the proxy could not connect to it"
    if problem := _tls_problem(error):
        return f"TLS failed: {problem}"
    if isinstance(error, exceptions.DownloadFailedError):
        *_, cause = internals.causes(error)
        return f"connection failed: {' '.join(str(cause).split())[:200]}"
    text = " ".join(str(error).split())
    if isinstance(error, exceptions.IgnoreRequest):
        return text or "ignored"
    return f"{type(error).__name__}: {text[:200]}"


def proxy_failure(request: Request, error: Exception) -> ProxyUnreachableError | None:
    """Behind a proxy, it is the only host that is looked up or connected to."""
    causes = (cause for cause in internals.causes(error) if isinstance(cause, ConnectError | DNSLookupError))
    if not ((proxy := request.meta.get("proxy")) and (cause := next(causes, None))):
        return None
    address = urlsplit(proxy if "//" in proxy else f"//{proxy}").netloc.rpartition("@")[2]
    return ProxyUnreachableError(f"{address}, {KINDS.get(type(error)) or str(cause).rstrip('.')}")


def hides_answer(reason: str, earlier: str | None) -> bool:
    """Whether a URL's new failure would replace what its site said of it with a mere outage."""
    return reason.startswith(_OUTAGES) and (earlier or "").startswith(_ANSWERS)


def describe_robots_failure(reason: str) -> str:
    """For the host's other URLs. If the host never answered, robots.txt was merely asked for first."""
    if reason.startswith((UNREACHABLE, PROXY_UNREACHABLE)):
        return reason
    return f"{UNREACHABLE if reason.startswith(_NO_CONNECTION) else NO_ROBOTS}: {reason}"


def describe_status(status: int) -> str:
    return f"HTTP {status} {responses.get(status, '')}".rstrip()


def is_bug(error: BaseException | None) -> bool:
    """Whether a component's code failed, and not a download."""
    library = type(error).__module__.partition(".")[0]
    return not isinstance(error, OSError) and library not in ("scrapy", "twisted", "OpenSSL", "tucuxi_scrapy")


def is_refusal(error: BaseException) -> bool:
    """Whether trying again soon is pointless."""
    return bool(_tls_problem(error)) or internals.is_refused_by_proxy(error)


def _tls_problem(error: BaseException | None) -> str | None:
    for cause in internals.causes(error):
        if isinstance(cause, VerificationError | CertificateError):
            return "the certificate is for another name"
        if type(cause) is SSL.Error:  # its subclasses are about the connection
            return ", ".join(reason for _library, _function, reason in cause.args[0]) or "no reason given"
    return None
