"""Checks a thesaurus, or proposes one from example pages."""

from collections.abc import Sequence

from scrapy.settings import Settings

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.thesaurus.checking import ThesaurusCheck
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.thesaurus.reading import entries_in, entries_of


def check_thesaurus(source: str) -> ThesaurusCheck:
    """`source` is whatever a crawl takes as its `thesaurus`."""
    with entries_of(source) as entries:
        return ThesaurusCheck(entries)


def check_thesaurus_text(text: str) -> ThesaurusCheck:
    """`text` is what a file would hold, and is never taken for a path."""
    with entries_in(text) as entries:
        return ThesaurusCheck(entries)


def propose_thesaurus(sources: Sequence[str], settings: Settings) -> Thesaurus:
    """From the URLs or files of a few HTML pages."""
    from tucuxi_scrapy.crawling.fetching import fetch
    from tucuxi_scrapy.crawling.responses import content_of
    from tucuxi_scrapy.lexicon.wordnet import load_lexicon
    from tucuxi_scrapy.relevance.chains import Chainer
    from tucuxi_scrapy.relevance.proposing import propose
    from tucuxi_scrapy.web.html import parse_html

    chainer, chains = Chainer(load_lexicon(), Thesaurus(())), []
    for source, response in fetch(sources, settings).items():
        if not (content := content_of(response)).is_html:
            raise InputError(f"{source} is not an HTML page; name one that is.")
        page = parse_html(response.url, content.text)
        chains.append(chainer.read(page.blocks(), page.language))
    return propose(chains)
