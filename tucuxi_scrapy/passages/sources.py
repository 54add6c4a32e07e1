"""Known sources: texts that the user has on the topic, whose words enrich a query."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import log

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.detection import detect_language
from tucuxi_scrapy.passages.collection import PassageCollection
from tucuxi_scrapy.passages.query import KnownSource
from tucuxi_scrapy.passages.terms import language, words_of
from tucuxi_scrapy.texts.extraction import main_text
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool
from tucuxi_scrapy.web.html.page import parse_html

MAX_CONSIDERED = 300
MAX_ADDED = 20


def read_source(file: File) -> KnownSource:
    """An HTML, PDF, Word or text file. One that would stall its parser is refused."""
    try:
        with reading_pool(1) as pool:
            blocks = pool.submit(file).result().blocks
    except READING_ERRORS as error:
        raise InputError(
            f"Cannot read the source {file.url} ({error}); give HTML, PDF, Word or text."
        ) from None
    if not blocks:
        raise InputError(f"The source {file.url} has no text; give HTML, PDF, Word or text.")
    if not file.content.is_html:
        return KnownSource("\n".join(block.text for block in blocks), None, {})
    page = parse_html(file.url, file.content.text)
    anchors = {url: anchor.text for url, anchor in page.anchors().items() if not anchor.in_menu}
    paragraphs = main_text(file.url, file.content.text).paragraphs or blocks
    return KnownSource("\n".join(paragraph.text for paragraph in paragraphs), page.language, anchors)


def expansion_words(
    sources: Sequence[KnownSource], collection: PassageCollection, is_crawled: Callable[[str], bool]
) -> dict[str, float]:
    """The best words of the texts, and those of the anchors that point to crawled pages, from 0 to 1."""
    in_texts: Counter[str] = Counter()
    in_anchors: Counter[str] = Counter()
    for source in sources:
        rules = language(detect_language(source.text.split("\n"), source.language))
        anchors = " ".join(text for url, text in source.anchors.items() if is_crawled(url))
        for counts, text in ((in_texts, source.text), (in_anchors, anchors)):
            counts.update(word for word in words_of(text) if not rules.is_stop_word(word))
    return _best(in_texts, collection) | dict.fromkeys(_best(in_anchors, collection), 1.0)


def _best(counts: Counter[str], collection: PassageCollection) -> dict[str, float]:
    """By TF-IDF."""
    weights = {
        word: 1 + log(count)
        for word, count in counts.most_common(MAX_CONSIDERED)
        if collection.document_frequency(word)
    }
    best = sorted(weights, key=lambda word: -weights[word] * collection.idf(word))[:MAX_ADDED]
    return {word: weights[word] / max(weights.values()) for word in best}
