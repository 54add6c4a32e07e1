"""What an RDF graph says of concepts, in the words of SKOS, SKOS-XL, OWL and RDFS."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.words import key_of, plural_of
from tucuxi_scrapy.thesaurus.entries import MAX_TERM_LENGTH, nearest
from tucuxi_scrapy.thesaurus.model import Label

MAX_IRI_LENGTH = 2000

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
_OBO = "http://www.geneontology.org/formats/oboInOwl#"
_PROPERTIES = {
    "preferred": (f"{_SKOS}prefLabel", f"{_XL}prefLabel"),
    "label": (f"{_RDFS}label",),
    "other": (
        *(f"{space}{kind}Label" for space in (_SKOS, _XL) for kind in ("alt", "hidden")),
        f"{_OBO}hasExactSynonym",
    ),
    "form": (f"{_XL}literalForm",),
    "broader": (f"{_SKOS}broader",),
    "superclass": (f"{_RDFS}subClassOf",),
    "narrower": (f"{_SKOS}narrower",),
    "related": (f"{_SKOS}related",),
    # An ordered collection holds a list, and each cell of that holds a member and the rest.
    "member": (
        f"{_SKOS}member",
        f"{_SKOS}hasTopConcept",
        f"{_SKOS}memberList",
        f"{_RDF}first",
        f"{_RDF}rest",
    ),
    "scheme": (f"{_SKOS}inScheme", f"{_SKOS}topConceptOf"),
    "type": (f"{_RDF}type",),
    "deprecated": (f"{OWL}deprecated",),
}
_ROLES = {iri: role for role, iris in _PROPERTIES.items() for iri in iris}
_REVERSES = (  # in the order in which they are added
    ("superclass", "subclass"),
    ("superclass", "narrower"),
    ("narrower", "broader"),
    ("broader", "narrower"),
    ("scheme", "member"),
)
_CONCEPT = f"{_SKOS}Concept"
_GROUPS = {f"{_SKOS}{name}" for name in ("ConceptScheme", "Collection", "OrderedCollection")}
_SKOS_CLASSES = {_CONCEPT, *_GROUPS, f"{_XL}Label"}  # their subclasses are kinds of entry, not subjects
_CLASSES = {f"{OWL}Class", f"{_RDFS}Class"}
_NO_CONCEPTS = {
    f"{_RDF}Property",
    *(f"{OWL}{name}" for name in ("Ontology", "ObjectProperty", "DatatypeProperty", "AnnotationProperty")),
}
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


class ConceptGraph:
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
        for role, reverse in _REVERSES:
            for subject, targets in self.links[role].items():
                for target in targets:
                    self.links[reverse][target].append(subject)

    def of_type(self, types: set[str]) -> set[str]:
        """The instances of the types and of their subclasses."""
        types = self._reached(types, "subclass")
        return {node for node, own in self.links["type"].items() if not types.isdisjoint(own)}

    def groups(self) -> set[str]:
        """Schemes and collections."""
        return self.of_type(_GROUPS) | ({*self.links["member"]} - self.of_type({_CONCEPT}))

    def concepts(self) -> set[str]:
        """SKOS concepts, whatever else has a preferred label, and named classes."""
        typed, labelled = self.of_type({_CONCEPT}), {*self._texts["label"]}
        nodes = typed | {*self.links["preferred"], *self._texts["preferred"]}
        classes = self.of_type(_CLASSES)
        if typed:  # an editor declares the classes of a thesaurus's metadata, such as foaf:Person
            classes &= labelled | {*self.links["subclass"]}
        classes |= {*self.links["superclass"]} | (
            labelled & {*self.links["broader"], *self.links["narrower"]}
        )
        if not nodes:  # a bare hierarchy, named by its IRIs
            classes |= {*self.links["broader"]}
        nodes |= {node for node in classes if not node.startswith("_:")}
        nodes -= self.groups() | self.of_type(_NO_CONCEPTS) | self._reached(_SKOS_CLASSES, "subclass")
        deprecated = {
            node for node, flags in self._texts["deprecated"].items() if flags[0].text in ("true", "1")
        }
        return {node for node in nodes - deprecated if not node.startswith((OWL, _RDF, _RDFS, _SKOS, _XL))}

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
        return self._reached(tops, "narrower", "member")

    def _reached(self, starts: set[str], *roles: str) -> set[str]:
        found, level = set(starts), starts
        while level:
            level = {n for role in roles for node in level for n in self.links[role].get(node, ())} - found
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
