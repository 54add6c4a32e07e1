"""Says in a few lines how a topic was understood."""

import textwrap
from collections.abc import Iterator

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus
from tucuxi_scrapy.thesaurus.senses.pins import synset_at
from tucuxi_scrapy.utils.terminal import counted

TERMS_SHOWN = 12
EXAMPLES_SHOWN = 4


def summary_lines(thesaurus: Thesaurus) -> Iterator[str]:
    yield from statement_lines(thesaurus, EXAMPLES_SHOWN)
    for concept in sorted(thesaurus.concepts, key=lambda concept: -concept.weight)[:TERMS_SHOWN]:
        yield f"{'not ' * concept.excluded}{concept.term}: {_meaning(concept)}"
    if (more := len(thesaurus.concepts) - TERMS_SHOWN) > 0:
        yield f"and {counted(more, 'more term')}, which `tucuxi thesaurus` shows"


def statement_lines(thesaurus: Thesaurus, most_examples: int) -> Iterator[str]:
    """The description and the example pages."""
    if thesaurus.description:
        yield f"Description: {_cut(thesaurus.description, 200)}"
    for source, text, is_wanted in thesaurus.examples[:most_examples]:
        yield f"{'Like' if is_wanted else 'Unlike'}: {source} ({_cut(text.splitlines()[0], 60)})"
    if (more := len(thesaurus.examples) - most_examples) > 0:
        yield f"and {counted(more, 'more example')}"


def gloss_of(concept: Concept) -> str | None:
    return None if concept.offset is None else load_lexicon().synsets.glosses[synset_at(concept.offset)]


def _meaning(concept: Concept) -> str:
    return textwrap.shorten(gloss_of(concept) or "as written", 70, placeholder="…")


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
