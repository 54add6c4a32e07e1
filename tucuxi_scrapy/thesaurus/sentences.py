"""Takes the terms out of a sentence or a paragraph that describes a topic."""

from tucuxi_scrapy.lexicon.detection import detect_language
from tucuxi_scrapy.lexicon.stop_words import stop_words
from tucuxi_scrapy.lexicon.wordnet import lexicon_for
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.thesaurus.entries import Entry, tidy

MAX_TERMS = 20
_LEAST_NOUN_SHARE = 0.3
# They say what kind of page is wanted, and not what about.
_FRAMING = {"article", "information", "kind", "news", "page", "report", "sort", "story", "thing", "way"}


def terms_in(description: str) -> list[Entry]:
    """Its nouns and compounds, and the words that no wordnet knows, such as names."""
    language = detect_language([description], None)
    keys, common = lower(tokenize(description)), stop_words(language) | _FRAMING
    terms: dict[int, str | None] = {place: key for place, key in enumerate(keys) if key[0].isalpha()}
    if lexicon := lexicon_for(language):
        vocabulary = lexicon.vocabulary
        for start, end, form in vocabulary.phrases.find(keys):
            terms |= dict.fromkeys(range(start, end))
            if vocabulary.form_noun_share[form] >= _LEAST_NOUN_SHARE and vocabulary.forms[form] not in common:
                terms[start] = vocabulary.words[vocabulary.form_word[form]]
    distinct = dict.fromkeys(tidy(term) for term in terms.values() if term and term not in common)
    return [Entry(term, language=None if language == "en" else language) for term in distinct][:MAX_TERMS]
