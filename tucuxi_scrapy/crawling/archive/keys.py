"""The keys by which viewers look a request up. pywb and ReplayWeb.page each have their own rules."""

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from email import message_from_bytes
from email.message import Message
from typing import Any, NamedTuple
from urllib.parse import unquote_plus, urlencode, urlsplit

QUERY_LENGTH = 4096  # pywb ignores the rest of a body
FORM = "application/x-www-form-urlencoded"


class BodyQueries(NamedTuple):
    """A request's body as a query, after the IIPC's guideline for requests other than GET."""

    pywb: str
    replayweb: str


def pywb_key(url: str) -> str:
    # It imports tldextract, but for a key it neither calls that nor asks for its list of suffixes.
    from surt import surt

    try:
        return str(surt(url)) if _is_http(url) else url
    except ValueError:
        return replayweb_key(url)


def replayweb_key(url: str) -> str:
    """Unlike pywb's, it keeps trailing and double slashes, escapes and session ids."""
    if not _is_http(url):
        return url
    parts = urlsplit(url.lower())
    host = ",".join(reversed(re.sub(r"^www\d*\.", "", parts.hostname or "").split(".")))
    host = f"[{host}]" if ":" in host else host
    port = f":{parts.port}" if parts.port else ""
    query = "?" + "&".join(sorted(parts.query.split("&"))) if parts.query else ""
    return f"{host}{port}){parts.path or '/'}{query}".replace(" ", "%20")


def with_method(url: str, method: str, query: str) -> str:
    if method == "GET":
        return url
    return f"{url}{'&' if '?' in url else '?'}__wb_method={method}{'&' if query else ''}{query}"


def body_queries(method: str, content_type: str, body: bytes) -> BodyQueries:
    if method not in ("POST", "PUT") or not body:
        return BodyQueries("", "")
    try:
        pywb, replayweb = _parsed(content_type, body)
    except (ValueError, RecursionError):
        binary = f"__wb_post_data={b64encode(body[:QUERY_LENGTH]).decode()}"
        pywb = replayweb = "" if content_type.startswith("application/json") else binary
    return BodyQueries(pywb[:QUERY_LENGTH], replayweb)


def _is_http(url: str) -> bool:
    return url.startswith(("http:", "https:"))


def _parsed(content_type: str, body: bytes) -> tuple[str, str]:
    if content_type.startswith(FORM):
        return unquote_plus(body.decode()), body.decode()
    if content_type.startswith(("application/json", "text/plain")):
        fields = list(_json_fields(json.loads(body)))
        named = [(name, value) for name, value in fields if name]
        filled = [(name, value) for name, value in fields if value]
        return _numbered(named), _numbered(filled)
    if content_type.startswith("multipart/"):
        form = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode("latin-1") + body)
        if form.is_multipart():
            query = urlencode([_form_field(part) for part in form.get_payload() if isinstance(part, Message)])
            return query, query
    raise ValueError("no fields")


def _form_field(part: Message) -> tuple[Any, Any]:
    return part.get_param("name", header="content-disposition"), part.get_payload(decode=True)


def _json_fields(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each plain value under its nearest name, spelled as JavaScript does."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _json_fields(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _json_fields(inner, name)
    elif isinstance(value, float) and value.is_integer():
        yield name, str(int(value))
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)


def _numbered(fields: Iterable[tuple[str, str]]) -> str:
    """The second `a` is named `a.2_`."""
    counts, numbered = Counter[str](), {}
    for name, value in fields:
        counts[name] += 1
        numbered[name if counts[name] == 1 else f"{name}.{counts[name]}_"] = value
    return urlencode(numbered)
