"""The things that a page declares: in JSON-LD, microdata, OpenGraph and embedded JSON."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from tucuxi_scrapy.web.urls.normalising import normalise

MAX_DEPTH = 64  # of a thing's properties
MAX_VALUES = 1_000_000  # of one thing
MAX_PATH = 500  # characters in the name of a flattened property

_FORMATS = {"application/ld+json": "json-ld", "application/json": "json"}
_COMMENT_MARKS = re.compile(r"\A\s*+(?:(?://|/\*)?\s*+(?:<!--|<!\[CDATA\[)\s*+(?:\*/\s*+)?)*+")
_UNWRITABLE = re.compile(r"[\x00\ud800-\udfff]")  # JSON can spell them, but files and SQL cannot
_VOCABULARY = re.compile(r"^(?:https?://(?:www\.)?schema\.org/|schema:)")


class Thing(NamedTuple):
    format: str
    type: str | None  # several are joined by spaces
    data: dict[str, Any]


class DataScript(NamedTuple):
    format: str
    id: str | None
    text: str


def declared_things(
    url: str, html: str, *, numbers_as_text: bool = False, on_skip: Callable[[], object] = lambda: None
) -> list[Thing]:
    """A script that is no JSON declares nothing. A script or an item that is past the limits is skipped.

    Nothing is fetched, not even a JSON-LD context. Deep microdata takes quadratic time.
    """
    from extruct import MicrodataExtractor, OpenGraphExtractor
    from lxml.html import HTMLParser, document_fromstring

    if not html.strip():
        return []
    parser = HTMLParser(encoding="utf-8", huge_tree=True)
    tree = document_fromstring(html.encode(errors="replace"), parser, ensure_head_body=True)
    tree.head.extend(tree.body.xpath(".//meta[@property][not(@itemprop)]"))  # a stray tag ends a head early
    base = normalise(tree.xpath("string(//base/@href)"), url) or url
    things: list[Thing] = []
    for script in tree.iter("script"):
        if kind := _format_of(script.get("type")):
            try:
                _check_size(value := _json_in(script.text or "", numbers_as_text))
                things += _things_in(value, kind, script.get("id"))
            except (ValueError, RecursionError):
                on_skip()
    for item in MicrodataExtractor().extract_items(tree, base):
        try:
            _check_size(item)
        except ValueError:
            on_skip()
            continue
        data = _microdata(item)
        things += [Thing("microdata", _type_of(data), data)] if isinstance(data, dict) else []
    things += (_open_graph(item["properties"]) for item in OpenGraphExtractor().extract_items(tree))
    return [Thing(*map(_writable, thing)) for thing in things]


def data_scripts(tree: LexborHTMLParser, formats: Container[str] = ("json-ld", "json")) -> list[DataScript]:
    kinds = ((node, _format_of(node.attrs.get("type"))) for node in tree.tags("script"))
    return [DataScript(kind, node.attrs.get("id"), node.text()) for node, kind in kinds if kind in formats]


def script_things(scripts: Iterable[DataScript], *, numbers_as_text: bool = False) -> Iterator[Thing]:
    """Quick, for code that reads every page. A script that is nested too deeply declares nothing."""
    for script in scripts:
        with suppress(RecursionError):
            yield from _things_in(_json_in(script.text, numbers_as_text), script.format, script.id)


def linked_data(tree: LexborHTMLParser) -> list[Thing]:
    return list(script_things(data_scripts(tree, ["json-ld"])))


def types_within(thing: Thing) -> Iterator[str]:
    """Its own, and those of the things that it holds."""
    return (each.type for each in things_within(thing) if each.type)


def things_within(thing: Thing) -> Iterator[Thing]:
    """Itself, and then the things with a type that it holds, in their order."""
    yield thing
    pending = [*reversed(thing.data.values())]
    while pending:
        if isinstance(value := pending.pop(), dict):
            if "@type" in value and (name := _type_of(value)):
                yield Thing(thing.format, name, value)
            pending += reversed(value.values())
        elif isinstance(value, list):
            pending += reversed(value)


def flattened(data: dict[str, Any]) -> dict[str, list[Any]]:
    """The plain values under each path, such as `offers.price`. Raises ValueError if they are too many.

    Under a list of things, a path has one entry for each: its value, a list of its values, or None.
    """
    entries = 0

    def gather(value: Any, path: str, found: dict[str, list[Any]]) -> dict[str, list[Any]]:
        nonlocal entries
        if isinstance(value, dict):
            for name, member in value.items():
                if len(path) + len(name) < MAX_PATH:
                    gather(member, f"{path}.{name}" if path else name, found)
        elif isinstance(value, list) and value[1:] and any(isinstance(member, dict) for member in value):
            members = [gather(member, path, {}) for member in value]
            for inner in dict.fromkeys(inner for member in members for inner in member):
                if (entries := entries + len(members)) > MAX_VALUES:
                    raise ValueError(f"it has over {MAX_VALUES:,} values")
                own = (member.get(inner, [None]) for member in members)
                found.setdefault(inner, []).extend(each if each[1:] else each[0] for each in own)
        elif isinstance(value, list):
            for member in value:
                gather(member, path, found)
        elif value is not None:
            found.setdefault(path, []).append(value)
        return found

    return gather(data, "", {})


def _writable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_writable(name): _writable(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(_writable, value))
    return _UNWRITABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _format_of(script_type: str | None) -> str:
    return _FORMATS.get((script_type or "").partition(";")[0].strip().lower(), "")


def _things_in(value: Any, script_format: str, script_id: str | None) -> Iterator[Thing]:
    if script_format == "json-ld":
        yield from (Thing("json-ld", _type_of(node), node) for node in _nodes(value))
    elif value and isinstance(value, dict | list):
        yield Thing("json", script_id, value if isinstance(value, dict) else {"items": value})


def _json_in(script: str, numbers_as_text: bool = False) -> Any:
    """Sites wrap it in CDATA or a comment, and leave comments and trailing commas in it."""
    number = str if numbers_as_text else None
    decoder = json.JSONDecoder(strict=False, parse_int=number, parse_float=number)
    text = _COMMENT_MARKS.sub("", script)
    with suppress(ValueError):
        return decoder.raw_decode(text)[0]
    import jstyleson

    with suppress(ValueError, IndexError):
        return decoder.raw_decode(jstyleson.dispose(text).lstrip())[0]
    return None


def _nodes(value: Any) -> Iterator[dict[str, Any]]:
    for node in _listed(value):
        if isinstance(node, dict):
            own = {name: member for name, member in node.items() if name not in ("@context", "@graph")}
            if own.keys() - {"@id"}:
                yield own
            yield from _nodes(node.get("@graph"))


def _microdata(value: Any) -> Any:
    """In the shape of JSON-LD."""
    if isinstance(value, list):
        return list(map(_microdata, value))
    if not isinstance(value, dict):
        return value
    if "properties" not in value:
        return value.get("value", value)
    keywords = {f"@{name}": value[name] for name in ("type", "id") if name in value}
    return keywords | {name: _microdata(member) for name, member in value["properties"].items()}


def _open_graph(properties: list[tuple[str, str]]) -> Thing:
    found = defaultdict(list)
    for name, value in properties:
        found[name.removeprefix("og:")].append(value)
    data = {name: values if values[1:] else values[0] for name, values in found.items()}
    return Thing("opengraph", next(iter(found["type"]), None), data)


def _type_of(node: dict[str, Any]) -> str | None:
    names = (name for name in _listed(node.get("@type")) if isinstance(name, str))
    return " ".join(_VOCABULARY.sub("", name) for name in names) or None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _check_size(value: Any) -> None:
    pending, count = [(value, 0)], 0
    while pending:
        value, depth = pending.pop()
        count += 1
        if depth > MAX_DEPTH or count > MAX_VALUES:
            raise ValueError(f"it has over {MAX_DEPTH} levels or {MAX_VALUES:,} values")
        if isinstance(value, dict | list):
            pending += ((each, depth + 1) for each in (value.values() if isinstance(value, dict) else value))
