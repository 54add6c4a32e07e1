"""Compares what `learn` says of each field with the truth: python benchmarks/wrapper_sureness.py FILE...

Each FILE is one site, as JSON Lines in xz: `url`, `body` (its bytes as Latin-1), `content_type`, and `truth`,
which gives each field's values. Sites of lists are left out.
"""

import json
import lzma
import random
import sys
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

from w3lib.encoding import html_to_unicode

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.examples import Example, texts_of
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.locating import loosely
from tucuxi_scrapy.wrappers.page import PageMarkup

MARKED = (1, 1, 2, 2, 3, 3, 5)
TESTED = 20
BANDS = (0, 0.6, 0.9, 0.95, 1.01)


def examples_in(path: str) -> list[Example]:
    with lzma.open(path, "rt", newline="\n") as lines:
        pages = [page for page in map(json.loads, lines) if page["truth"]]
    many = {name for page in pages for name, values in page["truth"].items() if len(values) > 1}
    return [
        Example(
            page["url"],
            html_to_unicode(page["content_type"], page["body"].encode("latin-1"))[1],
            [
                {
                    name: (texts if name in many else "".join(texts)) or None
                    for name, texts in page["truth"].items()
                }
            ],
        )
        for page in pages
    ]


def trials(examples: list[Example], rng: random.Random) -> Iterator[tuple[float, float, float]]:
    """For a field: how sure it is, and the shares of the other pages on which it is right and wrong."""
    pages = {example.url: PageMarkup(example.url, example.html) for example in examples}
    for count in MARKED:
        drawn = rng.sample(examples, len(examples))
        try:
            wrapper = learn(drawn[:count])
        except InputError as error:
            print(error, file=sys.stderr)
            continue
        tested = [(e.records[0], wrapper.read(pages[e.url]).records or [{}]) for e in drawn[count:][:TESTED]]
        for name, sure in wrapper.confidence().items():
            pairs = [
                [set(map(loosely, texts_of(r.get(name)))) for r in (true, read[0])] for true, read in tested
            ]
            yield (
                sure,
                fmean(true == got for true, got in pairs),
                fmean(not got <= true for true, got in pairs),
            )


if __name__ == "__main__":
    results = [each for path in sys.argv[1:] for each in trials(examples_in(path), random.Random(1))]
    for low, high in pairwise(BANDS):
        if band := [each for each in results if low <= each[0] < high]:
            said, right, wrong = map(fmean, zip(*band, strict=True))
            print(f"{len(band):4} fields: said {said:.2f}, right {right:.2f}, wrong {wrong:.3f}")
