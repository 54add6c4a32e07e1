"""A stored page's text, with the words of its chains picked out."""

import json
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from tucuxi_scrapy.console.drawings import chain_numbers
from tucuxi_scrapy.console.scoring import tools_for
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.lexicon.model import Vocabulary
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.relevance.chains import MAX_CHARACTERS
from tucuxi_scrapy.relevance.explanation import Explanation, explain
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool

Piece = tuple[str, int | None]  # text, and the number of its chain


class HighlightedText(NamedTuple):
    blocks: list[list[Piece]]
    is_cut: bool
    explanation: Explanation | None  # for a scored job


def read_text(job: Job, file: File) -> HighlightedText:
    try:
        with reading_pool(1) as pool:
            page = pool.submit(file).result()
    except READING_ERRORS as error:
        raise InputError(f"The page cannot be read ({error}); the job's WARC has its bytes.") from None
    texts, room = [], MAX_CHARACTERS
    for block in page.blocks:
        if room > 0:
            texts.append(block.text[:room])
        room -= len(block.text)
    explanation = None
    if job.fact("thesaurus"):
        chainer, scorer = tools_for(job.fact("thesaurus"), json.dumps(job.fact("scoring")))
        explanation = explain(scorer, chainer.read(page.blocks, page.language))
    if not explanation or not explanation.chains:
        return HighlightedText([[(text, None)] for text in texts], room < 0, explanation)
    vocabulary, chains = load_lexicon(explanation.language).vocabulary, chain_numbers(explanation)
    return HighlightedText([list(pieces(text, vocabulary, chains)) for text in texts], room < 0, explanation)


def pieces(text: str, vocabulary: Vocabulary, chains: dict[str, int]) -> Iterator[Piece]:
    text = unicodedata.normalize("NFKC", text)  # as tokens are
    tokens, ends, done = tokenize(text), [0], 0
    for token in tokens:
        ends.append(text.index(token, ends[-1]) + len(token))
    for first, after, form in vocabulary.phrases.find(lower(tokens)):
        if (chain := chains.get(vocabulary.words[vocabulary.form_word[form]])) is not None:
            start = ends[first + 1] - len(tokens[first])
            yield text[done:start], None
            yield text[start : (done := ends[after])], chain
    yield text[done:], None
