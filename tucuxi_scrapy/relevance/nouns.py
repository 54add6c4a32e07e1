"""Two ways to find the nouns and compounds of a text."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.lexicon.model import Floats, Ints, Vocabulary
from tucuxi_scrapy.lexicon.words import lower

SPACY_MODEL = "en_core_web_sm"


class Nouns(NamedTuple):
    """One entry for each time that a noun occurs."""

    positions: Ints  # of its first token
    words: Ints
    certainties: Floats  # that it is a noun here


class LexiconNouns:
    """Takes every form that can be a noun, and trusts it by how often it is one."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def find(self, tokens: list[str]) -> Nouns:
        starts, ends, forms = self._vocabulary.phrases.find_as_array(lower(tokens)).T
        certainties = self._certainties(tokens, ends - 1, forms)
        kept = certainties > 0
        return Nouns(starts[kept], self._vocabulary.form_word[forms[kept]], certainties[kept])

    def _certainties(self, tokens: list[str], heads: Ints, forms: Ints) -> Floats:
        return self._vocabulary.form_noun_share[forms]


class SpacyNouns(LexiconNouns):
    """Takes the forms whose last word spaCy's tagger calls a noun."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        import spacy

        super().__init__(vocabulary)
        try:
            self._tagger = spacy.load(SPACY_MODEL, exclude=["parser", "senter", "ner", "lemmatizer"])
        except OSError:
            raise TucuxiError(
                f"spaCy's model is missing; run `python -m spacy download {SPACY_MODEL}`, "
                "or find nouns with the lexicon."
            ) from None

    def _certainties(self, tokens: list[str], heads: Ints, forms: Ints) -> Floats:
        from spacy.tokens import Doc

        tagged = self._tagger(Doc(self._tagger.vocab, words=tokens))
        return np.array([token.tag_.startswith("NN") for token in tagged], np.float32)[heads]


NOUN_FINDERS: dict[str, Callable[[Vocabulary], LexiconNouns]] = {"lexicon": LexiconNouns, "spacy": SpacyNouns}
