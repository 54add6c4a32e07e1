"""One spelling for each URL, so that URLs can be compared, stored and sent as strings."""

import re
from string import ascii_letters, digits
from urllib.parse import quote, quote_from_bytes

from ada_url import join_url, normalize_url

_NAMES = r"jsessionid|phpsessid|aspsessionid[a-z]*|cfid|cftoken|oscsid|zenid"
# These may as well name a story or a sitting of parliament, so the value must be long and look random.
_DOUBTFUL = r"sid|sess|sessid|session|session[_-]?id"
_RANDOM = r"(?=[^&;]*\d[a-z]+\d+[a-z])(?:[a-z0-9]{16,}|[a-f0-9]{8}(?:-[a-f0-9]{4}){3}-[a-f0-9]{12})"
_is_session = re.compile(rf"(?:{_NAMES})=[^;]*|(?:{_DOUBTFUL})={_RANDOM}", re.IGNORECASE).fullmatch
_in_path = re.compile(
    rf";(?:{_NAMES})=[^/;]*|;(?:{_DOUBTFUL})={_RANDOM}(?![^/;])"
    r"|/\((?:[a-z]\([\w-]+\))*[saf]\([\w-]{24,}\)(?:[a-z]\([\w-]+\))*\)(?=/)"  # ASP.NET
    r"|/\((?=[a-z]*\d)[a-z0-5]{24}\)(?=/)",
    re.IGNORECASE,
).sub
_has_sign = re.compile(r"sid|sess|cfid|cftoken|zenid|/\(").search

_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
_LITERAL = r"a-zA-Z0-9._~!$&'()*+,;=:@/?-"
_HOST = r"(?:[a-z0-9._-]++|\[[0-9a-f:]++\])(?::\d++)?"
_is_plain = re.compile(rf"https?://{_HOST}/[{_LITERAL}]*+(?<!\?)").fullmatch
_ORIGIN = r"https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++(?=/)"
_simple_origin = re.compile(_ORIGIN).match
_simple_reference = re.compile(rf"({_ORIGIN})?(?!//)(?:/(?!\.)[\w.~,()-]*+)++", re.ASCII).fullmatch
_split = re.compile(rf"(https?://)(?:[^/@]*+@)?({_HOST})(/[^?#]*+)\??([^#]*+)").match
_SENT_AS_IS = "!$%&()*+,/:;=?@"
_query = re.compile(r"([^?#]*+\?)([^#]++)").match
_beyond_ascii = re.compile(r"[^\x00-\x7f]++").sub
_character_reference = re.compile(rb"(&#\d++;)")
_escape = re.compile(rf"%[0-9a-fA-F]{{2}}|[^{_LITERAL}]").sub


def without_session(url: str) -> str:
    """An otherwise normalised URL without its session ids."""
    if not ("=" in url or "(" in url) or not _has_sign(url.lower()):
        return url
    path, _, query = url.partition("?")
    query = "&".join(parameter for parameter in query.split("&") if not _is_session(parameter))
    return _in_path("", path) + (f"?{query}" if query else "")


def normalise(url: str, base: str | None = None, encoding: str | None = None) -> str | None:
    """The URL without session ids, as `respell` gives it. `encoding` is that of the page that links to it."""
    spelt = respell(url if url.isascii() else with_encoded_query(url, encoding), base)
    return spelt and without_session(spelt)


def with_encoded_query(url: str, encoding: str | None) -> str:
    """A browser sends the path in UTF-8, but the query in the page's encoding."""
    if not encoding or encoding.startswith(("utf", "replacement")) or not (query := _query(url)):
        return url

    def encoded(found: re.Match[str]) -> str:
        # A character that the encoding lacks is sent as a character reference.
        parts = _character_reference.split(found[0].encode(encoding, "xmlcharrefreplace"))
        return "".join(quote_from_bytes(part, "" if n % 2 else _SENT_AS_IS) for n, part in enumerate(parts))

    return query[1] + _beyond_ascii(encoded, query[2]) + url[query.end() :]


def respell(url: str, base: str | None = None) -> str | None:
    """The URL as it goes on the wire, or None unless it is a valid http or https URL.

    This is the WHATWG form without credentials, fragment or empty query, escaped as RFC 3986 asks.
    """
    if simple := _simple_reference(url):  # most links, and several times quicker than the parser
        if simple[1]:
            return url
        if base and (origin := _simple_origin(base)):
            return origin[0] + url
    try:
        url = join_url(base, url) if base else normalize_url(url)
    except ValueError:
        return None
    if _is_plain(url):
        return url
    if not (parts := _split(url)):
        return None
    scheme, host, path, query = parts.groups()
    return scheme + host + _escape(_spelling, f"{path}?{query}" if query else path)


def _spelling(match: re.Match[str]) -> str:
    found = match[0]
    character = found if len(found) == 1 else chr(int(found[1:], 16))
    return character if character in _UNRESERVED else f"%{ord(character):02X}"


def origin_of(url: str) -> str:
    """The scheme, host and port of a normalised URL: "https://a.org:8080"."""
    return url[: url.index("/", 8)]


def host_of(url: str) -> str:
    """The host of a normalised URL, without port or brackets."""
    authority = url.split("/", 3)[2]
    if authority[0] == "[":
        return authority[1 : authority.index("]")]
    return authority.partition(":")[0]


def route_of(url: str) -> str:
    """The fragment, as in "#/owls", by which an application tells its pages apart. Empty for any other."""
    fragment = url.partition("#")[2].strip()
    is_route = fragment.startswith(("/", "!")) and fragment.strip("!/")
    return with_anchor("", fragment) if is_route else ""


def with_anchor(url: str, anchor: str) -> str:
    return f"{url}#{quote(anchor, safe='%/?:@!$&()*+,;=')}" if anchor else url
