"""Reads SKOS, SKOS-XL and the classes of an OWL ontology."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from lxml import etree
from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.words import key_of, plural_of
from tucuxi_scrapy.thesaurus.entries import MAX_TERM_LENGTH, Entry, check_count, parse_name, tidy
from tucuxi_scrapy.thesaurus.model import Label
from tucuxi_scrapy.thesaurus.spelling import nearest
from tucuxi_scrapy.utils.files import read_bytes, read_text

MAX_IRI_LENGTH = 2000

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_OBO = "http://www.geneontology.org/formats/oboInOwl#"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_PROPERTIES = {
    "preferred": (f"{_SKOS}prefLabel", f"{_XL}prefLabel"),
    "label": (f"{_RDFS}label",),
    "other": (
        *(f"{space}{kind}Label" for space in (_SKOS, _XL) for kind in ("alt", "hidden")),
        f"{_OBO}hasExactSynonym",
    ),
    "form": (f"{_XL}literalForm",),
    "broader": (f"{_SKOS}broader", f"{_RDFS}subClassOf"),
    "narrower": (f"{_SKOS}narrower",),
    "related": (f"{_SKOS}related",),
    "member": (f"{_SKOS}member", f"{_SKOS}hasTopConcept"),
    "scheme": (f"{_SKOS}inScheme", f"{_SKOS}topConceptOf"),
    "type": (_TYPE,),
    "deprecated": (f"{_OWL}deprecated",),
}
_ROLES = {iri: role for role, iris in _PROPERTIES.items() for iri in iris}
_GROUPS = {f"{_SKOS}{name}" for name in ("ConceptScheme", "Collection", "OrderedCollection")}
_CLASSES = {f"{_OWL}Class", f"{_RDFS}Class"}
_XML_START = re.compile(rb"\W*<(\?xml|!|[\w:]+\s)")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


def read_rdf(path: Path, branch: str = "") -> list[Entry]:
    """The file's concepts or, with `branch`, the one of that label or IRI and all below it."""
    try:
        graph = _Graph(_triples(path))
    except SyntaxError as error:  # lxml's errors too
        raise InputError(
            f"the RDF is not valid ({str(error.msg)[:200]}); correct it or export it again"
        ) from None
    nodes = graph.concepts()
    if not nodes:
        raise InputError("there is no SKOS concept or OWL class; give a file that has some")
    if branch:
        nodes &= graph.below(graph.find(branch, nodes | graph.of_type(_GROUPS)))
    check_count(len(nodes))
    return _entries(graph, nodes)


def _triples(path: Path) -> Iterator[Quad]:
    data = read_bytes(path)
    if _XML_START.match(data[:1000].replace(b"\0", b"")):
        # Unlike the RDF parser, libxml2 knows encodings, and bounds both nesting and the growth of entities.
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities="internal", no_network=True))
        if root.tag == f"{{{_OWL}}}Ontology":
            raise InputError("the syntax is OWL/XML; save the ontology as RDF/XML or Turtle")
        data, syntax = etree.tostring(root, encoding="utf-8"), RdfFormat.RDF_XML
    else:
        data, syntax = read_text(path).encode(), RdfFormat.TURTLE
    return parse(data, syntax, base_iri="file:///thesaurus", lenient=True)


class _Graph:
    def __init__(self, triples: Iterator[Quad]) -> None:
        self.links: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._texts: dict[str, dict[str, list[Label]]] = defaultdict(lambda: defaultdict(list))
        for triple in triples:
            if role := _ROLES.get(triple.predicate.value):
                subject, value = _name(triple.subject), triple.object
                if not isinstance(value, Literal):
                    self.links[role][subject].append(_name(value))
                elif len(value.value) <= MAX_TERM_LENGTH:  # a longer one is a description
                    language = (value.language or "").partition("-")[0].lower() or None
                    self._texts[role][subject].append(Label(value.value, language))
        for role, reverse in (("narrower", "broader"), ("broader", "narrower"), ("scheme", "member")):
            for subject, targets in self.links[role].items():
                for target in targets:
                    self.links[reverse][target].append(subject)

    def of_type(self, types: set[str]) -> set[str]:
        return {node for node, own in self.links["type"].items() if not types.isdisjoint(own)}

    def concepts(self) -> set[str]:
        """SKOS concepts or, if there are none, named classes."""
        nodes = self.of_type({f"{_SKOS}Concept"}) | {*self.links["preferred"], *self._texts["preferred"]}
        nodes -= self.of_type(_GROUPS | {f"{_OWL}{kind}" for kind in ("Ontology", "ObjectProperty")})
        classes = self.of_type(_CLASSES) | {*self.links["broader"]}
        if nodes <= classes and not self.of_type({f"{_SKOS}Concept"}):
            nodes = {node for node in classes if not node.startswith(("_:", _OWL, _RDFS))}
        deprecated = self._texts["deprecated"].items()
        return nodes - {node for node, flags in deprecated if flags[0].text in ("true", "1")}

    def labels(self, node: str, role: str) -> list[Label]:
        forms = (form for label in self.links[role].get(node, ()) for form in self._texts["form"][label])
        return [*self._texts[role].get(node, ()), *forms]

    def names(self, node: str) -> list[Label]:
        """Its preferred labels or, for a class with none, the words of its IRI."""
        if labels := self.labels(node, "preferred") or self.labels(node, "label"):
            return labels
        words = _WORD_START.sub(" ", _local_name(node))[:MAX_TERM_LENGTH]
        return [] if node.startswith("_:") or re.search(r"\d{3}|^.?\d*$", words) else [Label(words)]

    def find(self, branch: str, nodes: set[str]) -> set[str]:
        if found := {node for node in nodes if branch.strip("<>") in (node, _local_name(node))}:
            return found
        key, known = key_of(unquote(branch)), defaultdict(set)
        for role in ("preferred", "other"):
            for node in nodes:
                for label in self.names(node) if role == "preferred" else self.labels(node, role):
                    known[key_of(label.text)].add(node)
            if found := known.get(key) or known.get(plural_of(key), set()):
                return found
        near = ", ".join(nearest(key, sorted(known), min_similarity=0))
        raise InputError(f"no concept has the label or IRI {branch!r}; the nearest labels are: {near}")

    def below(self, tops: set[str]) -> set[str]:
        found, level = set(tops), tops
        while level:
            level = {n for role in ("narrower", "member") for top in level for n in self.links[role][top]}
            level -= found
            found |= level
        return found


def _name(node: object) -> str:
    if not isinstance(node, NamedNode):
        return f"_:{node.value}" if isinstance(node, BlankNode) else "_:"
    if len(iri := node.value) > MAX_IRI_LENGTH:
        raise InputError(f"an IRI has over {MAX_IRI_LENGTH:,} characters; shorten it")
    return iri


def _local_name(iri: str) -> str:
    return unquote(re.split(r"[#/:]", iri)[-1])


def _entries(graph: _Graph, nodes: set[str]) -> list[Entry]:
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
