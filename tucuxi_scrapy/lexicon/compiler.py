"""Compiles WordNet's noun synsets and their relations into sparse arrays."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from tucuxi_scrapy.lexicon.english import compile_vocabulary
from tucuxi_scrapy.lexicon.model import Floats, Lexicon, Synsets, Vocabulary
from tucuxi_scrapy.lexicon.source import Reader
from tucuxi_scrapy.lexicon.words import lower, tokenize

_MIN_MENTION = 0.1  # the least probability with which a gloss counts as naming a synset
# The strength of a synset's link to a chain that forms round one of these.
_PARENT = 0.8
_GRANDPARENT = 0.5
_WHOLE = 0.5
_TOPIC = 0.5
# The weights in a synset's context of its derived forms, and of the synsets that its gloss names.
_DERIVED = 0.5
_MENTIONED = 0.5


def compile_lexicon(reader: Reader) -> Lexicon:
    nouns = list(reader.all_synsets("n"))
    numbers = {synset.offset(): number for number, synset in enumerate(nouns)}

    def relation(targets: Callable[[Any], Iterable[Any]]) -> csr_array:
        rows = ({numbers[t.offset()]: 1.0 for t in targets(synset) if t.pos() == "n"} for synset in nouns)
        return _matrix(rows, len(nouns))

    vocabulary = compile_vocabulary(reader, nouns)
    meanings = vocabulary.meanings(len(nouns))
    glosses = [" ".join(synset.definition().split()) for synset in nouns]
    broader = relation(lambda s: s.hypernyms() + s.instance_hypernyms())
    wholes = relation(lambda s: s.part_holonyms() + s.member_holonyms() + s.substance_holonyms())
    topics = relation(lambda s: s.topic_domains())
    derived = relation(lambda s: [d.synset() for x in s.lemmas() for d in x.derivationally_related_forms()])
    mentions = _matrix((_nouns_in(gloss, vocabulary) for gloss in glosses), len(vocabulary.words)) @ meanings
    mentions = mentions.multiply(mentions >= _MIN_MENTION).minimum(1)

    chain_links = _chain_links(broader, wholes, topics)
    context = _by_rarity(
        chain_links.maximum(topics).maximum(_DERIVED * derived).maximum(_MENTIONED * mentions)
    )
    relations = map(_compact, (broader, wholes, topics, derived, mentions, chain_links, context))
    names = [synset.lemma_names()[0].replace("_", " ") for synset in nouns]
    synsets = Synsets(np.array(list(numbers), np.int32), names, glosses, *relations)
    return lexicon_of(synsets, vocabulary)


def lexicon_of(synsets: Synsets, vocabulary: Vocabulary) -> Lexicon:
    meanings = vocabulary.meanings(len(synsets))
    return Lexicon(synsets, vocabulary, _self_votes(vocabulary, meanings, synsets.context))


def _chain_links(broader: csr_array, wholes: csr_array, topics: csr_array) -> csr_array:
    links = eye_array(broader.shape[0], format="csr")
    for weight, related in (
        (_PARENT, broader),
        (_GRANDPARENT, broader @ broader),
        (_WHOLE, wholes),
        (_TOPIC, topics),
    ):
        links = links.maximum(weight * related.sign())
    return links


def _matrix(rows: Iterable[dict[int, float]], columns: int) -> csr_array:
    data: list[float] = []
    indices: list[int] = []
    starts = [0]
    for row in rows:
        indices += row
        data += row.values()
        starts.append(len(indices))
    return csr_array((data, indices, starts), shape=(len(starts) - 1, columns)).sorted_indices()


def _compact(matrix: csr_array) -> csr_array:
    matrix = matrix.sorted_indices()
    matrix.eliminate_zeros()
    arrays = matrix.data.astype(np.float32), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return csr_array(arrays, shape=matrix.shape)


def _nouns_in(gloss: str, vocabulary: Vocabulary) -> dict[int, float]:
    forms = [form for _, _, form in vocabulary.phrases.find(lower(tokenize(gloss)))]
    words, shares = vocabulary.form_word[forms], vocabulary.form_noun_share[forms]
    return dict(zip(words.tolist(), shares.tolist(), strict=True))


def _by_rarity(context: csr_array) -> csr_array:
    """Weighs each column by its rarity: having "person" in common says little."""
    size = context.shape[0]
    return context @ diags_array(np.log(size / context.sum(axis=0)) / np.log(size))


def _self_votes(vocabulary: Vocabulary, meanings: csr_array, context: csr_array) -> Floats:
    senses, words = vocabulary.senses(np.arange(len(vocabulary.words)))
    votes = (meanings @ context)[words]
    return np.asarray(context[vocabulary.sense_synset[senses]].multiply(votes).sum(axis=1), np.float32)
