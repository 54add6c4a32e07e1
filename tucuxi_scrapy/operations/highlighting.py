"""A stored page's text, with the words of its chains picked out."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.lexicon.model import Vocabulary
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.operations.diagrams import chain_numbers
from tucuxi_scrapy.operations.stored_scoring import JobScoring
from tucuxi_scrapy.relevance.chains import MAX_CHARACTERS
from tucuxi_scrapy.relevance.explanation import Explanation
from tucuxi_scrapy.relevance.judged_scores import added_by_judgements
from tucuxi_scrapy.texts.model import Paragraph
from tucuxi_scrapy.texts.store import TextStore
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool

Piece = tuple[str, int | None]  # text, and the number of its chain


class HighlightedText(NamedTuple):
    blocks: list[tuple[Paragraph, list[Piece]]]
    is_cut: bool
    explanation: Explanation | None  # for a job with a thesaurus


def highlighted_text(job: Job, page_id: int, file: File) -> HighlightedText:
    try:
        with reading_pool(1) as pool:
            page = pool.submit(file).result()
    except READING_ERRORS as error:
        raise InputError(f"The page cannot be read ({error}); the job's WARC has its bytes.") from None
    text = TextStore(job).get(page_id)
    paragraphs, is_cut = first_paragraphs(text.paragraphs if text else [])
    scoring = JobScoring.of(job)
    explanation = (
        scoring.explain(page.blocks, page.language, added_by_judgements(job, file.url)) if scoring else None
    )
    if not explanation or not explanation.chains:
        return HighlightedText([(each, [(each.text, None)]) for each in paragraphs], is_cut, explanation)
    vocabulary, chains = load_lexicon(explanation.language).vocabulary, chain_numbers(explanation)
    blocks = [(each, list(pieces(each.text, vocabulary, chains))) for each in paragraphs]
    return HighlightedText(blocks, is_cut, explanation)


def first_paragraphs(whole: list[Paragraph]) -> tuple[list[Paragraph], bool]:
    """As much text as is scored, and whether there was more."""
    paragraphs, room = [], MAX_CHARACTERS
    for paragraph in whole:
        if room > 0 and paragraph.text:
            paragraphs.append(paragraph._replace(text=paragraph.text[:room]))
        room -= len(paragraph.text)
    return paragraphs, room < 0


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
