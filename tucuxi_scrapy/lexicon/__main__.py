"""`python -m tucuxi_scrapy.lexicon` prepares the lexicon ahead of the first crawl."""

import logging
import sys

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.lexicon.wordnet import lexicon_path, load_lexicon

logging.basicConfig(level=logging.INFO, format="%(message)s")
try:
    print(f"WordNet is ready: {len(load_lexicon().synsets):,} concepts in {lexicon_path()}")
except TucuxiError as error:
    print(error, file=sys.stderr)
    sys.exit(error.exit_status)
