import random

import yaml
from markdown_it import MarkdownIt

from tucuxi_scrapy.texts.front_matter import front_matter

PIECES = [
    *"\"'\\\n\r\t\0\x7f\x85\u2028\ufeff\uffff#:&*!|é🐦 ",
    "\n---\n",
    "no",
    "2024-03-01",
    "<b>",
    "![a](b)",
]


def test_any_value_reads_back_as_the_same_text():
    rng = random.Random(1)
    for _ in range(300):
        title = "".join(rng.choices(PIECES, k=rng.randint(1, 6)))
        block = front_matter(title=title, author=None, pages=[title])
        first, *lines, last, _ = block.splitlines()
        assert (first, last) == ("---", "---")
        assert yaml.safe_load("\n".join(lines)) == {"title": title, "pages": [title]}
        shown = MarkdownIt().render(block)
        assert "<b>" not in shown
        assert "<img" not in shown
