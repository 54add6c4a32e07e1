"""Writes a first file of marks for some pages, for the user to correct."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from scrapy.http import TextResponse
from scrapy.settings import Settings

from tucuxi_scrapy.crawling.fetching import fetch
from tucuxi_scrapy.crawling.responses import content_of
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.operations.wrappers import write_wrapper
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.web.urls import normalise
from tucuxi_scrapy.wrappers.drafting import MarksDraft, draft
from tucuxi_scrapy.wrappers.examples import Example

MAX_PAGES = 10


def draft_marks(
    sources: Sequence[str], output: Path, wrapper: Path | None, kind: str | None, settings: Settings
) -> MarksDraft:
    """Replaces no file: it may hold the user's corrections."""
    if len(set(sources)) > MAX_PAGES:
        raise InputError(f"A draft takes up to {MAX_PAGES} pages; three that differ are enough.")
    if output.suffix.lower() != ".jsonl":
        raise InputError(f"The marks are JSON Lines; end the name of {output} with .jsonl.")
    if wrapper and wrapper.resolve() == output.resolve():
        raise InputError(f"{output} is for the marks; name another file for the wrapper.")
    for path in (output, wrapper):
        if path and path.exists():
            raise InputError(f"{path} exists; name another file, or remove it.")
    examples = []
    for source, response in fetch(sources, settings).items():
        if not isinstance(response, TextResponse):
            raise InputError(f"{source} is not an HTML page; name one that is.")
        examples.append(Example(response.url, content_of(response).text, [], source))
    drafted = draft(examples, kind)
    with replacing(output) as file:
        for example in drafted.examples:
            source = example.place
            url = source if normalise(source) else os.path.relpath(source, output.parent)
            line = json.dumps({"url": url, "records": example.records}, ensure_ascii=False)
            file.write(f"{line}\n".encode())
    if wrapper:
        write_wrapper(drafted.wrapper, wrapper)
    return drafted
