"""`python -m tucuxi_scrapy.lexicon it es` prepares English and the named languages ahead of a crawl."""

import logging
import sys

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.lexicon.detection import primary_subtag
from tucuxi_scrapy.lexicon.omw import allow_another_fetch
from tucuxi_scrapy.lexicon.stop_words import stop_words
from tucuxi_scrapy.lexicon.wordnet import download_folder, lexicon_path, load_lexicon, load_word_classes

logging.basicConfig(level=logging.INFO, format="%(message)s")
try:
    load_word_classes()
    stop_words("en")
    print(f"WordNet is ready: {len(load_lexicon().synsets):,} concepts in {lexicon_path()}")
    for tag in " ".join(sys.argv[1:]).replace(",", " ").split():
        allow_another_fetch(download_folder())
        language = primary_subtag(tag) or tag
        nouns = len(load_lexicon(language).vocabulary.words)
        print(f"The wordnet for {language!r} is ready: {nouns:,} nouns in {lexicon_path(language)}")
except TucuxiError as error:
    print(error, file=sys.stderr)
    sys.exit(error.exit_status)
