"""Checks a thesaurus, or proposes one from example pages."""

from collections.abc import Sequence

from scrapy.settings import Settings

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.thesaurus.checking import ThesaurusCheck
from tucuxi_scrapy.thesaurus.examples import ExampleReader, example_text
from tucuxi_scrapy.thesaurus.model import ExamplePage, Thesaurus
from tucuxi_scrapy.thesaurus.reading import ANY_PAGES, topic_in, topic_of
from tucuxi_scrapy.thesaurus.senses.disambiguation import ground
from tucuxi_scrapy.thesaurus.sentences.key_terms import key_terms


def check_thesaurus(source: str, pages: ExampleReader = ANY_PAGES, *, with_model: bool) -> ThesaurusCheck:
    """`source` is whatever a crawl takes as its `thesaurus`."""
    with topic_of(source, pages) as topic:
        return ThesaurusCheck(topic, load_model() if with_model else None)


def check_thesaurus_text(text: str, pages: ExampleReader = ANY_PAGES, *, with_model: bool) -> ThesaurusCheck:
    """`text` is what a file would hold, and is never taken for a path."""
    with topic_in(text, pages) as topic:
        return ThesaurusCheck(topic, load_model() if with_model else None)


def propose_thesaurus(sources: Sequence[str], settings: Settings) -> Thesaurus:
    """From the URLs or files of a few HTML pages."""
    from tucuxi_scrapy.crawling.download.responses import content_of
    from tucuxi_scrapy.crawling.standalone.fetching import fetch
    from tucuxi_scrapy.lexicon.wordnet import load_lexicon
    from tucuxi_scrapy.relevance.chains import Chainer
    from tucuxi_scrapy.relevance.proposing import propose
    from tucuxi_scrapy.web.html.page import parse_html

    chainer, chains = Chainer(load_lexicon(), Thesaurus(())), []
    responses = fetch(sources, settings)
    for source, response in responses.items():
        if not (content := content_of(response)).is_html:
            raise InputError(f"{source} is not an HTML page; name one that is.")
        page = parse_html(response.url, content.text)
        chains.append(chainer.read(page.blocks(), page.language))
    if any(len(page.synsets) for page in chains):
        return propose(chains)
    # Their language has no wordnet here.
    texts = (example_text(s, r.text.encode(), "text/html; charset=utf-8") for s, r in responses.items())
    if terms := key_terms([ExamplePage("", text) for text in texts]):
        return ground(terms)
    raise InputError("The pages have no words to make terms of; give pages with more text.")
