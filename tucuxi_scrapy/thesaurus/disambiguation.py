"""Ties entries to WordNet senses."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.lexicon.words import key_of
from tucuxi_scrapy.thesaurus import sense_fit
from tucuxi_scrapy.thesaurus.entries import Entry
from tucuxi_scrapy.thesaurus.key_terms import key_terms
from tucuxi_scrapy.thesaurus.languages import guess_language, knows, lexicon_of
from tucuxi_scrapy.thesaurus.merging import MergedEntries, merge
from tucuxi_scrapy.thesaurus.model import Concept, Label, Thesaurus
from tucuxi_scrapy.thesaurus.pins import is_exact, name_senses, pinned_synset, senses_of
from tucuxi_scrapy.thesaurus.sense_scores import SenseEvidence, Senses, choose, supports
from tucuxi_scrapy.thesaurus.sentences import names_in, terms_in
from tucuxi_scrapy.thesaurus.statements import StatedTopic

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

_PRIOR_POWER = 0.25  # a list of terms is on one subject, so a sense's frequency counts less than in prose
_PROSE_PRIOR_POWER = 0.75
_LABEL_VOTE = 20.0  # a sense's prior grows by this many times for each label that has the sense too
_MAX_TRANSLATIONS = 3  # languages whose wordnets are opened only for clues
_MAX_ACRONYM_LENGTH = 4


class GroundedTopic(NamedTuple):
    thesaurus: Thesaurus
    merged: MergedEntries  # in the order of its concepts, with their languages where the terms show them


def ground(entries: Iterable[Entry]) -> Thesaurus:
    """Gives each term the sense that suits the others: "bat" is an animal beside "cave"."""
    return ground_topic(StatedTopic(list(entries))).thesaurus


def ground_topic(topic: StatedTopic, model: "EmbeddingModel | None" = None) -> GroundedTopic:
    derived = _derived_terms(topic, model)
    merged = merge([*topic.entries, *derived])
    _infer_language(merged.entries)
    common_nouns = {entry.term for entry in derived if _is_common_noun(entry.term, topic)}
    lookup = _SenseLookup(merged.entries, _PROSE_PRIOR_POWER if derived else _PRIOR_POWER, common_nouns)
    concepts = _concepts(merged, _choose_senses(merged, lookup, topic.description, model), topic.description)
    return GroundedTopic(Thesaurus(concepts, topic.description, topic.examples), merged)


def _derived_terms(topic: StatedTopic, model: "EmbeddingModel | None") -> list[Entry]:
    """Those of the description or else of the examples, unless the author gave terms to look for."""
    if not (topic.description or topic.examples) or topic.has_terms:
        return []
    found = terms_in(topic.description, topic.language, model) if topic.description else []
    excluded = {key_of(entry.term) for entry in topic.entries}
    if found := [e for e in found or key_terms(topic.examples, model) if key_of(e.term) not in excluded]:
        return found
    raise InputError("nothing names a subject to look for; add a term, a sentence or a page after like:")


def _is_common_noun(term: str, topic: StatedTopic) -> bool:
    """A name has no plural. People type names without capitals, but published pages do not."""
    if topic.description:
        return bool(re.search(rf"\b{re.escape(term)}e?s\b", topic.description, re.IGNORECASE))
    return any(re.search(rf"\b{re.escape(term)}", page.text) for page in topic.examples)


def _choose_senses(
    merged: MergedEntries, lookup: "_SenseLookup", description: str, model: "EmbeddingModel | None"
) -> list[int | None]:
    """The model has no say on a term that is pinned or excluded."""
    entries, synsets = merged.entries, load_lexicon().synsets
    evidence = list(map(lookup.evidence, entries))
    chosen = choose(synsets, evidence, merged.broader, merged.related)
    if model is None or len(entries) > sense_fit.MAX_TERMS or all(sense is None for sense in chosen):
        return chosen
    linked = {n for own, others in enumerate(merged.broader) if others for n in (own, *others)}
    open_terms = {
        number: sense_fit.OpenTerm(senses, bool(entry.labels or merged.related[number]) or number in linked)
        for number, senses in supports(synsets, evidence, merged.broader, merged.related).items()
        if not ((entry := entries[number]).pin or entry.excluded)
    }
    return sense_fit.reconsider(model, entries, chosen, open_terms, description)


def _concepts(merged: MergedEntries, chosen: list[int | None], description: str) -> tuple[Concept, ...]:
    """Names and acronyms are spelt as the description spells them."""
    entries, synsets, spellings = merged.entries, load_lexicon().synsets, names_in(description)
    rows = zip(merged.names, entries, chosen, merged.broader, merged.related, strict=True)
    return tuple(
        Concept(
            term=" ".join(spellings.get(word, word) for word in name.split(" ")),
            offset=None if synset is None else int(synsets.offsets[synset]),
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

    def __init__(self, entries: list[Entry], prior_power: float, common_nouns: set[str]) -> None:
        self._prior_power, self._common_nouns = prior_power, common_nouns
        usage = Counter(label.language or "en" for entry in entries for label in entry.labels)
        self._ranked = sorted(usage.keys() - {"en"}, key=lambda language: (-usage[language], language))
        self._translations: list[str] | None = None
        self._lexicon = cache(lexicon_of)

    def evidence(self, entry: Entry) -> SenseEvidence:
        candidates, hint = self._candidates(entry), "" if is_exact(entry.pin) else entry.pin
        hinted = self._senses_in(hint, entry.language) or self._senses_in(hint, "en")
        return SenseEvidence(candidates, self._clues(entry, candidates), hint, hinted)

    def _candidates(self, entry: Entry) -> Senses:
        if is_exact(entry.pin):
            return {} if (synset := pinned_synset(entry)) is None else {synset: 1.0}
        senses = self._senses(entry.term, entry.language)
        if entry.term in self._common_nouns:
            names = name_senses(entry.term, self._lexicon(entry.language))
            senses = {synset: prior for synset, prior in senses.items() if synset not in names} or senses
        if len(senses) == 1 or not entry.labels:
            return senses
        labels = {label: self._senses(*label) for label in entry.labels if self._is_consulted(label, entry)}
        votes = Counter(synset for found in labels.values() for synset in found)
        if not senses:  # a lone synonym of many senses, or an acronym, proves too little
            for label, found in labels.items():
                translated = (label.language or "en") != (entry.language or "en")
                sure = translated or (len(found) == 1 and len(label.text) > _MAX_ACRONYM_LENGTH)
                senses |= {s: max(p, senses.get(s, 0)) for s, p in found.items() if sure or votes[s] > 1}
        return {synset: prior * (1 + _LABEL_VOTE * votes[synset]) for synset, prior in senses.items()}

    def _clues(self, entry: Entry, candidates: Senses) -> Senses:
        """The senses in an ambiguous term's synonyms, or in a phrase that WordNet lacks."""
        if not candidates:
            return {} if is_exact(entry.pin) else self._senses_in(entry.term, entry.language)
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
        return {
            synset: p**self._prior_power for synset, p in senses_of(term, self._lexicon(language)).items()
        }

    def _is_consulted(self, label: Label, entry: Entry) -> bool:
        if label.language in (None, "en", entry.language):
            return True
        if self._translations is None:
            self._translations = list(islice(filter(self._lexicon, self._ranked), _MAX_TRANSLATIONS))
        return label.language in self._translations
