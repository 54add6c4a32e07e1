"""Session ids, which give one page a new URL for each visitor."""

import re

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


def without_session(url: str) -> str:
    """An otherwise normalised URL without its session ids."""
    if not ("=" in url or "(" in url) or not _has_sign(url.lower()):
        return url
    path, _, query = url.partition("?")
    query = "&".join(parameter for parameter in query.split("&") if not _is_session(parameter))
    return _in_path("", path) + (f"?{query}" if query else "")
