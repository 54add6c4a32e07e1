"""References in HTTP headers."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tucuxi_scrapy.web.html import names_resource, refresh_target

_links = re.compile(r"""<([^<>]*+)>((?:[^<"]++|"[^"]*+")*+)""").findall
_relation = re.compile(r""";\s*+rel\s*+=\s*+(?:"([^"]*+)|([^\s;,]++))""", re.IGNORECASE).search


def header_references(headers: Mapping[bytes, Any]) -> Iterator[str]:
    """Takes the list of values under each name, which is in title case."""
    for name, values in headers.items():
        if name not in (b"Link", b"Refresh", b"Content-Location"):
            continue
        for value in values:
            text = value.decode(errors="replace")
            if name == b"Link":
                for target, parameters in _links(text):
                    if (relation := _relation(parameters)) and names_resource(
                        relation[1] or relation[2] or ""
                    ):
                        yield target
            elif reference := refresh_target(text) if name == b"Refresh" else text:
                yield reference
