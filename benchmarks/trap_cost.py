"""The CPU time that the trap rules take for an ordinary page of 27 KB and 60 links."""

import random
import sqlite3
import time
from string import ascii_lowercase

from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.frontier.trap_detector import TrapDetector
from tucuxi_scrapy.web.html.page import parse_html

PAGES = 2000


def main() -> None:
    chance, db = random.Random(0), sqlite3.connect(":memory:")
    words = ["".join(chance.choices(ascii_lowercase, k=6)) for _ in range(2000)]
    lookout, spent = TrapDetector(SqliteFrontier(db), PAGES), 0.0
    for number in range(PAGES):
        link = Link(f"http://example.org/news/{number}", depth=1, parent="http://example.org/")
        body = "".join(
            f'<div class="{"story " * 40}"><p>{" ".join(chance.choices(words, k=23))}'
            f'<a href="/{n}">more</a></div>'
            for n in range(60)
        )
        page = parse_html(link.url, body)
        began = time.thread_time()
        record = lookout.record_of(link)
        lookout.refusal(link, record)
        notes = lookout.learn(link, record, page, len(body))
        db.executemany("REPLACE INTO notes VALUES (?, ?)", notes.items())
        spent += time.thread_time() - began
    print(f"{spent / PAGES * 1e6:.0f} µs for a page of {len(body) / 1000:.0f} KB")


if __name__ == "__main__":
    main()
