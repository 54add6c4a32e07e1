"""Which hosts are on the public internet, and under which domain each was registered. No look-up is made."""

from collections.abc import Callable
from functools import cache, lru_cache
from ipaddress import IPv4Address, IPv6Network, ip_address, ip_network
from typing import Any

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_ENDING_IN_IPV4 = (IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96"))  # mapped, NAT64
# Not every Python version knows that these are special.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20")))


@lru_cache(maxsize=10_000)
def is_public_address(ip: str) -> bool:
    """False for loopback, private and other special addresses, and for what is no address at all."""
    try:
        address = ip_address(ip)
    except ValueError:
        return False
    if address.version == 6:
        if any(address in network for network in _ENDING_IN_IPV4):
            address = IPv4Address(address.packed[-4:])
        elif address.sixtofour:
            address = address.sixtofour
        elif address not in _GLOBAL_UNICAST:
            return False
        elif address.packed[8:12] in (b"\0\0\x5e\xfe", b"\2\0\x5e\xfe"):  # an ISATAP tunnel
            address = IPv4Address(address.packed[-4:])
    return address.is_global and not address.is_multicast and not any(address in net for net in _SPECIAL)


@lru_cache(maxsize=4096)
def is_internal_host(host: str) -> bool:
    """Whether a host, as `host_of` gives it, is plainly not public. Names are not resolved."""
    host = host.lower().rstrip(".")
    last_label = host.rpartition(".")[2]
    if ":" in host or last_label.isdigit():
        return not is_public_address(host)
    return last_label == "localhost"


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
