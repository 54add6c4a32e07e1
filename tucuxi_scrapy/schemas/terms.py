"""The Common Thesaurus: the sources' names as terms, related by their schemas and by WordNet."""

from dataclasses import replace

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.schemas.affinity import neighbours
from tucuxi_scrapy.schemas.clustering import GlobalClass
from tucuxi_scrapy.schemas.names import meaningful, nouns_in, own_columns, topical, words_of
from tucuxi_scrapy.schemas.reading import Schema
from tucuxi_scrapy.thesaurus.entries import Entry
from tucuxi_scrapy.thesaurus.model import Label, Thesaurus
from tucuxi_scrapy.thesaurus.senses.disambiguation import ground
from tucuxi_scrapy.thesaurus.senses.pins import synset_at

_CLASS_WEIGHT, _COLUMN_WEIGHT, _PART_WEIGHT = 1.0, 0.5, 0.3  # a part is one noun of a longer name


def derive_thesaurus(schemas: list[Schema], classes: list[GlobalClass]) -> Thesaurus:
    terms = _Terms()
    for schema in schemas:
        terms.add_schema(schema)
    for proposed in classes:
        terms.relate_members(proposed)
    if not terms.entries:
        raise InputError("No name in the sources suggests a subject; write the thesaurus by hand.")
    return _with_lexical_relations(_with_synonyms_joined(list(terms.entries.values())))


class _Terms:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}

    def add_schema(self, schema: Schema) -> None:
        """A table is narrower than its parents, and related to its columns and the tables it refers to."""
        tables = {local.name.lower(): self.add(local.name, _CLASS_WEIGHT) for local in schema.classes}
        for local in schema.classes:
            columns = [self.add(column, _COLUMN_WEIGHT) for column in own_columns(local)]
            if entry := tables[local.name.lower()]:
                broader = [self.add(name, _CLASS_WEIGHT) for name in local.broader]
                linked = [
                    self.add(name, _CLASS_WEIGHT) for _, name in local.references if name not in local.broader
                ]
                entry.broader += [other.term for other in broader if other]
                entry.related += [other.term for other in linked + columns if other]

    def relate_members(self, proposed: GlobalClass) -> None:
        members = [entry for local in proposed.mappings if (entry := self.add(local.name, _CLASS_WEIGHT))]
        for entry in members:
            entry.related += [other.term for other in members if other.term not in entry.broader]

    def add(self, name: str, weight: float) -> Entry | None:
        """A phrase that WordNet lacks is narrower than its head, and related to its other nouns."""
        if not (words := topical(words_of(name))):
            return None
        if nouns_in(whole := meaningful(words_of(name))) == [" ".join(whole)]:
            words = whole
        entry = self._entry(" ".join(words), weight)
        for noun in nouns_in(words):
            if noun != entry.term:
                (entry.broader if entry.term.endswith(noun) else entry.related).append(noun)
                self._entry(noun, _PART_WEIGHT)
        return entry

    def _entry(self, term: str, weight: float) -> Entry:
        entry = self.entries.setdefault(term, Entry(term, language="en"))
        entry.weight = max(entry.weight or 0, weight)
        return entry


def _with_synonyms_joined(entries: list[Entry]) -> Thesaurus:
    """Terms that were given one sense become one concept, named by the one of highest weight."""
    offsets = {concept.term: concept.offset for concept in ground(entries).concepts}
    joined: dict[int | str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: (-(entry.weight or 0), entry.term)):
        offset = offsets.get(entry.term)
        entry.sense, entry.language = f"{offset:08}-n" if offset else "new", None
        if (first := joined.setdefault(offset or entry.term, entry)) is not entry:
            first.labels.append(Label(entry.term))
            first.broader += entry.broader
            first.related += entry.related
    return ground(joined.values())


def _with_lexical_relations(thesaurus: Thesaurus) -> Thesaurus:
    """BT to the nearest terms among WordNet's hypernyms, and RT between a part and its whole."""
    synsets, concepts = load_lexicon().synsets, thesaurus.concepts
    numbers = {synset_at(concept.offset): n for n, concept in enumerate(concepts) if concept.offset}
    broader, related = [set(c.broader) for c in concepts], [set(c.related) for c in concepts]
    for synset, number in numbers.items():
        above = {synset}
        while above:
            above = {parent for child in above for parent in neighbours(synsets.broader, child)}
            broader[number] |= {
                numbers[s] for s in above & numbers.keys() if number not in broader[numbers[s]]
            }
            above -= numbers.keys()
        for whole in numbers.keys() & set(neighbours(synsets.wholes, synset)):
            related[number].add(numbers[whole])
            related[numbers[whole]].add(number)
    rows = zip(concepts, broader, related, strict=True)
    return Thesaurus(
        tuple(replace(c, broader=tuple(sorted(b)), related=tuple(sorted(r))) for c, b, r in rows)
    )
