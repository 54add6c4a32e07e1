"""Reads SKOS, SKOS-XL and the classes of an OWL ontology."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from pyoxigraph import Quad, RdfFormat, parse

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.thesaurus.entries import Entry, check_count, parse_name, tidy
from tucuxi_scrapy.thesaurus.formats.rdf_graph import OWL, ConceptGraph
from tucuxi_scrapy.thesaurus.model import Label
from tucuxi_scrapy.utils.files import read_bytes, read_text

_XML_START = re.compile(rb"\W*<(\?xml|!|[\w:]+\s)")


def read_rdf(path: Path, branch: str = "") -> list[Entry]:
    """The file's concepts or, with `branch`, the one of that label or IRI and all below it."""
    try:
        graph = ConceptGraph(_triples(path))
    except SyntaxError as error:  # lxml's errors too
        raise InputError(
            f"the RDF is not valid ({str(error.msg)[:200]}); correct it or export it again"
        ) from None
    nodes = graph.concepts()
    if not nodes:
        raise InputError("there is no SKOS concept or OWL class; give a file that has some")
    if branch:
        nodes &= graph.below(graph.find(branch, nodes | graph.groups()))
    check_count(len(nodes))
    return _entries(graph, nodes)


def _triples(path: Path) -> Iterator[Quad]:
    data = read_bytes(path)
    if _XML_START.match(data[:1000].replace(b"\0", b"")):
        # Unlike the RDF parser, libxml2 knows encodings, and bounds both nesting and the growth of entities.
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities="internal", no_network=True))
        if root.tag == f"{{{OWL}}}Ontology":
            raise InputError("the syntax is OWL/XML; save the ontology as RDF/XML or Turtle")
        data, syntax = etree.tostring(root, encoding="utf-8"), RdfFormat.RDF_XML
    else:
        data, syntax = read_text(path).encode(), RdfFormat.TURTLE
    return parse(data, syntax, base_iri="file:///thesaurus", lenient=True)


def _entries(graph: ConceptGraph, nodes: set[str]) -> list[Entry]:
    names = {node: found for node in nodes if (found := graph.names(node))}
    usage = Counter(label.language for labels in names.values() for label in labels)
    entries = {}
    for node, labels in names.items():
        first = min(
            labels, key=lambda x: (x.language != "en", x.language is not None, -usage[x.language], x[1], x[0])
        )
        entry = entries[node] = parse_name(first.text)
        entry.language = first.language
        others = {*labels, *graph.labels(node, "other")} - {first}
        entry.labels = [Label(tidy(text.partition(" (")[0]), language) for text, language in others]
    spellings = Counter(entry.full_name for entry in entries.values())
    for node, entry in entries.items():
        if spellings[entry.full_name] > 1 and not entry.qualifier:  # a homonym takes its parent's term
            above = (entries[other].term for other in graph.links["broader"][node] if other in entries)
            entry.qualifier = min(above, default="")
    for node, entry in entries.items():
        entry.broader, entry.related = (
            [entries[other].full_name for other in set(graph.links[role][node]) if other in entries]
            for role in ("broader", "related")
        )
    return list(entries.values())
