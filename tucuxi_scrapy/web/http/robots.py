"""A site's robots.txt, by RFC 9309, with Crawl-delay, Request-rate and Visit-time.

Protego matches the paths. The groups are chosen here, as Protego takes "tu" for "tucuxi".
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from string import punctuation
from urllib.parse import quote

from protego import Protego

from tucuxi_scrapy.web import AGENT

MAX_BYTES = 500 * 1024
MAX_DELAY = 300.0

_BROWSER_WORDS = frozenset(
    {"mozilla", "compatible", "applewebkit", "khtml", "like", "gecko", "chrome", "safari"}
)
_DAY = 86_400
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": _DAY}
_NUMBER = r"(\d++(?:[.,]\d++)?|\.\d++)"
_TIME = r"([01]?\d|2[0-4]):?([0-5]\d)"
_record = re.compile(
    rb"\s*+(user[-_ ]?agent|allow|dis+al+ow|sitemap|crawl[-_ ]?delay|request[-_ ]?rate|visit[-_ ]?time)"
    rb"(?:\s*+:|\s)([^#]*)",
    re.IGNORECASE,
).match
_token = re.compile(r"[\w-]+|\*(?!\S)").match
_delay = re.compile(rf"{_NUMBER} *(?:s[a-z]*)?").fullmatch
_rate = re.compile(rf"{_NUMBER} */ *{_NUMBER} *([smhd]?)").match
_window = re.compile(rf"{_TIME}[ -]+{_TIME}(?!\d)").match


class RobotsRules:
    """What one robots.txt asks of this crawler."""

    def __init__(self, body: bytes, agents: Sequence[str] = (AGENT,)) -> None:
        records = list(_records(body))
        ours = _our_records(records, [*agents, "*"])
        self.sitemaps = list(dict.fromkeys(value for field, value in records if field == "sitemap" and value))
        self.delay = min(max((_seconds(*record) for record in ours), default=0.0), MAX_DELAY)
        self._windows = [window for field, value in ours if field == "visittime" and (window := _span(value))]
        paths = [(field, value) for field, value in ours if field.endswith("allow")]
        self._paths = Protego.parse("\n".join(["user-agent:*", *(_for_protego(*path) for path in paths)]))
        kept = [("useragent", "*"), *ours] if ours else []
        kept += [("sitemap", url) for url in self.sitemaps]
        self.text = "\n".join(f"{field}:{value}" for field, value in kept)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RobotsRules) and self.text == other.text

    def allows(self, url: str) -> bool:
        return self._paths.can_fetch(url, AGENT)

    def wait_for_visit(self, now: float) -> float:
        """Seconds from a Unix time until the site's visiting hours, or 0 within them."""
        waits = (
            0.0 if (now - start) % _DAY < length else (start - now) % _DAY for start, length in self._windows
        )
        return min(waits, default=0.0)


def product_tokens(user_agent: str) -> tuple[str, ...]:
    """The names in a User-Agent by which a site may address its sender. A browser's own come last."""
    names = re.findall(r"(?<![\w./-])[a-z][\w-]*", re.sub(r"\S*(?:://|@)\S*", "", user_agent.lower()))
    return tuple(sorted(dict.fromkeys(names), key=_BROWSER_WORDS.__contains__))


def _records(body: bytes) -> Iterator[tuple[str, str]]:
    lines = body[: MAX_BYTES + 1].lstrip(BOM_UTF8).splitlines(keepends=True)
    if len(body) > MAX_BYTES and not lines[-1].endswith((b"\n", b"\r")):
        lines.pop()  # half a rule would say something else
    for line in lines:
        if record := _record(line):
            field = record[1].translate(None, b"-_ ").decode().lower()
            yield "disallow" if field.startswith("dis") else field, _as_text(record[2].strip())


def _as_text(value: bytes) -> str:
    """Bytes that are not UTF-8 stay themselves, as escapes."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return quote(value, safe=punctuation)


def _our_records(records: list[tuple[str, str]], agents: list[str]) -> list[tuple[str, str]]:
    """The records of the groups for the first of the agents that has any."""
    found: dict[str, list[tuple[str, str]]] = {}
    group: set[str] = set()  # by the RFC, only an allow or disallow line ends the list of agents
    latest: set[str] = set()  # but a delay is meant for the agents right above it
    after_rule = after_record = False
    for field, value in records:
        if field == "useragent":
            if after_rule:
                group = set()
            if after_record:
                latest = set()
            after_rule = after_record = False
            if (token := _token(value.lower())) and token[0] in agents:
                group.add(token[0])
                latest.add(token[0])
                found.setdefault(token[0], [])
        elif field != "sitemap":
            is_rule = field.endswith("allow")
            for agent in group if is_rule else latest:
                found[agent].append((field, value))
            after_rule, after_record = after_rule or is_rule, True
    ours = next((found[agent] for agent in agents if agent in found), [])
    return [record for record in dict.fromkeys(ours) if record[1]]


def _for_protego(field: str, path: str) -> str:
    # Protego would take "Allow: /a/index.html" to allow /a/ too, and break lines at U+2028.
    suffix = "*" if field == "allow" and path.endswith("/index.html") else ""
    return f"{field}:{quote(path, safe=punctuation)}{suffix}"


def _seconds(field: str, value: str) -> float:
    value = value.lower().replace(",", ".")
    if field == "crawldelay" and (delay := _delay(value)):
        return float(delay[1])
    if field == "requestrate" and (rate := _rate(value)) and 0 < float(rate[1]) < 1e9:
        return float(rate[2]) * _SECONDS[rate[3]] / float(rate[1])
    return 0.0


def _span(value: str) -> tuple[int, int] | None:
    """The start and length of a Visit-time window, in seconds."""
    if not (times := _window(value)):
        return None
    start, end = (int(times[n]) * 3600 + int(times[n + 1]) * 60 for n in (1, 3))
    if end == _DAY - 60:  # 2359 means midnight
        end = _DAY
    return start, (end - start) % _DAY or _DAY
