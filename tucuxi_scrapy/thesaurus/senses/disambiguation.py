"""Ties entries to WordNet senses."""

from collections import Counter
from collections.abc import Container, Iterable
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.lexicon.words import key_of
from tucuxi_scrapy.thesaurus.entries import Entry
from tucuxi_scrapy.thesaurus.languages import guess_language, knows, lexicon_of
from tucuxi_scrapy.thesaurus.model import Concept, Label, Thesaurus
from tucuxi_scrapy.thesaurus.senses.fit import NO_SENSE, SenseOptions, sense_options
from tucuxi_scrapy.thesaurus.senses.merging import MergedEntries, merge
from tucuxi_scrapy.thesaurus.senses.pins import is_exact, pinned_synset, senses_of
from tucuxi_scrapy.thesaurus.senses.scores import SenseEvidence, Senses
from tucuxi_scrapy.thesaurus.sentences.key_terms import key_terms
from tucuxi_scrapy.thesaurus.sentences.terms import names_in, terms_in
from tucuxi_scrapy.thesaurus.statements import StatedTopic

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

_PRIOR_POWER = 0.25  # a list of terms is on one subject, so a sense's frequency counts less than in prose
_MAX_TRANSLATIONS = 3  # languages whose wordnets are opened only for clues
_MAX_ACRONYM_LENGTH = 4


class GroundedTopic(NamedTuple):
    thesaurus: Thesaurus
    merged: MergedEntries  # in the order of its concepts, with their languages where the terms show them
    options: SenseOptions  # from which their senses were chosen


def ground(entries: Iterable[Entry]) -> Thesaurus:
    """Gives each term the sense that suits the others: "bat" is an animal beside "cave"."""
    return ground_topic(StatedTopic(list(entries))).thesaurus


def ground_topic(topic: StatedTopic, model: "EmbeddingModel | None" = None) -> GroundedTopic:
    merged = merge([*topic.entries, *_derived_terms(topic, model)])
    _infer_language(merged.entries)
    names = names_in(topic.description)
    lookup = _SenseLookup(merged.entries, names)
    options = sense_options(merged, list(map(lookup.evidence, merged.entries)), topic.description, model)
    concepts = _concepts(merged, options.choose(), names)
    return GroundedTopic(Thesaurus(concepts, topic.description, topic.examples), merged, options)


def _derived_terms(topic: StatedTopic, model: "EmbeddingModel | None") -> list[Entry]:
    """Those of the description or else of the examples, unless the author gave terms to look for."""
    if not (topic.description or topic.examples) or topic.has_terms:
        return []
    found = terms_in(topic.description, topic.language, model) if topic.description else []
    excluded = {key_of(entry.term) for entry in topic.entries}
    if found := [e for e in found or key_terms(topic.examples, model) if key_of(e.term) not in excluded]:
        return found
    raise InputError("nothing names a subject to look for; add a term, a sentence or a page after like:")


def _concepts(
    merged: MergedEntries, chosen: dict[int, int], spellings: dict[str, str]
) -> tuple[Concept, ...]:
    """Names and acronyms are spelt as the description spells them."""
    entries, synsets = merged.entries, load_lexicon().synsets
    senses = (chosen.get(number, NO_SENSE) for number in range(len(entries)))
    rows = zip(merged.names, entries, senses, merged.broader, merged.related, strict=True)
    return tuple(
        Concept(
            term=" ".join(spellings.get(word, word) for word in name.split(" ")),
            offset=None if synset == NO_SENSE else int(synsets.offsets[synset]),
            labels=_labels(entry, name),
            weight=entry.weight or 1.0,
            excluded=entry.excluded,
            broader=tuple(sorted(broader)),
            related=tuple(sorted(related)),
        )
        for name, entry, synset, broader, related in rows
    )


def _infer_language(entries: list[Entry]) -> None:
    unstated = [entry for entry in entries if entry.language is None and not is_exact(entry.pin)]
    if language := guess_language([entry.term for entry in unstated]):
        for entry in unstated:
            if knows(language, entry.term) or not knows("en", entry.term):
                entry.language = language
                entry.labels = [Label(label.text, label.language or language) for label in entry.labels]


def _labels(entry: Entry, name: str) -> tuple[Label, ...]:
    """The term is among them if it is not English, or is not the concept's whole name."""
    labels = set(entry.labels)
    if entry.language or all(label.text != entry.term for label in labels):
        labels.add(Label(entry.term, entry.language))
    labels -= {Label(name), Label(name, "en")}
    return tuple(sorted(labels, key=lambda label: (label.text, label.language or "")))


class _SenseLookup:
    """Finds the possible senses of the entries of one thesaurus, and the clues to choosing among them."""

    def __init__(self, entries: list[Entry], names: Container[str]) -> None:
        self._names = names
        usage = Counter(label.language or "en" for entry in entries for label in entry.labels)
        self._ranked = sorted(usage.keys() - {"en"}, key=lambda language: (-usage[language], language))
        self._translations: list[str] | None = None
        self._lexicon = cache(lexicon_of)

    def evidence(self, entry: Entry) -> SenseEvidence:
        if is_exact(entry.pin):
            pinned = {} if (synset := pinned_synset(entry)) is None else {synset: 1.0}
            return SenseEvidence(pinned, {}, False, set(), {}, "", {})
        (candidates, shared), hint = self._candidates(entry), entry.pin
        names = set(senses_of(entry.term, self._lexicon(entry.language), as_name=True))
        is_name, clues = entry.term in self._names, self._clues(entry, candidates)
        miscased = candidates.keys() - names if is_name else names
        hinted = self._senses_in(hint, entry.language) or self._senses_in(hint, "en")
        return SenseEvidence(candidates, shared, is_name, miscased, clues, hint, hinted)

    def _candidates(self, entry: Entry) -> tuple[Senses, Counter[int]]:
        """Its senses, and how many of its labels have each."""
        senses = self._senses(entry.term, entry.language)
        if len(senses) == 1 or not entry.labels:
            return senses, Counter()
        labels = {label: self._senses(*label) for label in entry.labels if self._is_consulted(label, entry)}
        votes = Counter(synset for found in labels.values() for synset in found)
        if not senses:  # a lone synonym of many senses, or an acronym, proves too little
            for label, found in labels.items():
                translated = (label.language or "en") != (entry.language or "en")
                sure = translated or (len(found) == 1 and len(label.text) > _MAX_ACRONYM_LENGTH)
                senses |= {s: max(p, senses.get(s, 0)) for s, p in found.items() if sure or votes[s] > 1}
        return senses, votes

    def _clues(self, entry: Entry, candidates: Senses) -> Senses:
        """The senses in an ambiguous term's synonyms, or in a phrase that WordNet lacks."""
        if not candidates:
            return self._senses_in(entry.term, entry.language)
        synonyms = sorted({x.text for x in entry.labels if x.language == entry.language} - {entry.term})
        found = self._senses_in(", ".join(synonyms), entry.language) if len(candidates) > 1 else {}
        return {synset: prior for synset, prior in found.items() if synset not in candidates}

    def _senses_in(self, text: str, language: str | None) -> Senses:
        if not text or (lexicon := self._lexicon(language)) is None:
            return {}
        vocabulary = lexicon.vocabulary
        forms = (vocabulary.forms[form] for _, _, form in vocabulary.phrases.find(key_of(text).split()))
        return {synset: prior for form in forms for synset, prior in self._senses(form, language).items()}

    def _senses(self, term: str, language: str | None) -> dict[int, float]:
        return {synset: p**_PRIOR_POWER for synset, p in senses_of(term, self._lexicon(language)).items()}

    def _is_consulted(self, label: Label, entry: Entry) -> bool:
        if label.language in (None, "en", entry.language):
            return True
        if self._translations is None:
            self._translations = list(islice(filter(self._lexicon, self._ranked), _MAX_TRANSLATIONS))
        return label.language in self._translations
