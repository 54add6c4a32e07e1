"""`python -m tucuxi_scrapy.embedding` prepares the model ahead of a crawl."""

import logging
import sys

from tucuxi_scrapy.embedding.loading import load_model, model_folder
from tucuxi_scrapy.errors import TucuxiError

logging.basicConfig(format="%(message)s")
logging.getLogger("tucuxi_scrapy").setLevel(logging.INFO)
try:
    load_model()
    print(f"The embedding model is ready in {model_folder()}")
except TucuxiError as error:
    print(error, file=sys.stderr)
    sys.exit(error.exit_status)
