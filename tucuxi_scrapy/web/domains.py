"""The domain under which a host was registered, by the copy of the public suffix list that tldextract has."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any


@lru_cache(maxsize=50_000)
def registered_domain(host: str) -> str:
    """As "example.co.uk" for "www.example.co.uk". Each blog of a listed blog service has its own.

    The last label of a name under no listed suffix counts as one, as the list's rules say.
    """
    parts = domain_splitter()(host)
    if parts.suffix or parts.ipv4 or ":" in host:
        return str(parts.top_domain_under_public_suffix or host)
    return f"{parts.subdomain.rpartition('.')[2]}.{parts.domain}".removeprefix(".")


@cache
def domain_splitter() -> Callable[[str], Any]:
    from tldextract import TLDExtract

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)
