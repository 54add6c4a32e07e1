"""Sites whose true records are known, for the benchmarks of wrappers."""

import json
import lzma
import random
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from urllib.parse import unquote

from parsel import Selector
from w3lib.encoding import html_to_unicode

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.examples import Example, Record, Value, texts_of
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.locating import loosely
from tucuxi_scrapy.wrappers.page import PageMarkup

MAX_PAGES = 40
TESTED_PAGES = 12
SELECTORS = Path(__file__).with_suffix(".toml")


class Site(NamedTuple):
    name: str  # sites whose names agree up to a "/" share a design
    pages: list[Example]

    def draw(self, count: int, seed: int) -> tuple[list[Example], list[Example]]:
        """Marked pages and others. In a list, the first two records and the last are marked."""
        drawn = random.Random(f"{self.name} {count} {seed}").sample(self.pages, len(self.pages))
        marked = [page._replace(records=page.records[:2] + page.records[2:][-1:]) for page in drawn[:count]]
        return marked, drawn[count:][:TESTED_PAGES]


def field_f1(marked: list[Example], tested: list[Example]) -> float:
    """The mean over the fields that have a marked value. It is 0 if nothing is learned."""
    try:
        wrapper = learn(marked)
    except InputError:
        return 0
    names = {name for page in marked for record in page.records for name in record if record[name]}
    counts = defaultdict[str, Counter[str]](Counter)
    for example in tested:
        page = PageMarkup(example.url, example.html)
        both = example.records, wrapper.read(page).records
        for name in names:
            true, got = (
                {one for record in each for one in comparable(page, name, record.get(name))} for each in both
            )
            counts[name].update(right=2 * len(true & got), all=len(true) + len(got))
    return fmean(count["right"] / count["all"] for count in counts.values() if count["all"])


def comparable(page: PageMarkup, name: str, value: Value) -> set[str]:
    is_address = name.endswith(("url", "icon"))
    return {loosely(unquote(page.absolute(text)) if is_address else text) for text in texts_of(value)}


def corpus_sites(folder: Path) -> Iterator[Site]:
    """Each is JSON Lines in xz: `url`, `body` (its bytes as Latin-1), `content_type`, and `truth`.

    `truth` gives each field's values, which in a list are a column. Lists under headings are left out.
    """
    for path in sorted(folder.glob("*.jsonl.xz")):
        with lzma.open(path, "rt", newline="\n") as lines:
            rows = [row for row in map(json.loads, lines) if row["truth"]][:MAX_PAGES]
        name = (
            path.name.partition(".")[0].replace("factbook-", "factbook/").replace("ranks-", "factbook/ranks-")
        )
        is_list = name.startswith(("wien", "factbook/ranks"))
        many = {field for row in rows for field, texts in row["truth"].items() if len(texts) > 1}
        pages = []
        for row in rows:
            truth, records = row["truth"], list[Record]()
            if not is_list:
                records = [
                    {key: (truth[key] if key in many else "".join(truth[key])) or None for key in truth}
                ]
            elif len(set(map(len, truth.values()))) == 1:
                cells = zip(*truth.values(), strict=True)
                records = [
                    {key: cell or None for key, cell in zip(truth, each, strict=True)} for each in cells
                ]
            html = html_to_unicode(row["content_type"], row["body"].encode("latin-1"))[1]
            pages += [Example(row["url"], html, records)] if records else []
        if len(pages) > len(rows) / 2:
            yield Site(name, pages)


def built_sites(folder: Path) -> Iterator[Site]:
    """Each is a folder of files, which `SELECTORS` labels."""
    for title, entry in tomllib.loads(SELECTORS.read_text()).items():
        root = folder / title.split()[0]
        paths = sorted(path for pattern in entry["pages"] for path in root.glob(pattern))
        pages = []
        for path in random.Random(0).sample(paths, min(len(paths), MAX_PAGES)):
            html = path.read_text(errors="replace")
            if records := _records(Selector(html), entry):
                pages.append(Example(f"http://site.test/{path.relative_to(folder)}", html, records))
        yield Site(title.replace(" ", "/"), pages)


def _records(page: Selector, entry: dict[str, Any]) -> list[Record]:
    records = [
        {
            name.removesuffix("[]"): _value(block, css, name.endswith("[]"))
            for name, css in entry["fields"].items()
        }
        for block in page.css(entry.get("record", "html"))
    ]
    records = [record for record in records if any(record.values())]
    return [] if "record" in entry and len(records) < 2 else records


def _value(block: Selector, selector: str, many: bool) -> Value:
    css, _, attribute = selector.partition(" @")
    texts = block.css(css).xpath(f"normalize-space({'@' + attribute if attribute else '.'})").getall()
    texts = [text for text in texts if text]
    return None if not texts else texts if many else texts[0]
