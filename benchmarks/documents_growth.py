"""How grouping grows with a host: python benchmarks/documents_growth.py [PAGES...]

Half of the pages are in books of 50 chapters, and half stand alone. All link to a menu of 10 pages.
"""

import random
import sys
import time

from tucuxi_scrapy.documents.grouping import group
from tucuxi_scrapy.documents.signs import TERMS, Signs

CHAPTERS = 50
WORDS = [f"word{number}" for number in range(20_000)]


def host(size: int) -> list[Signs]:
    chance = random.Random(0)
    urls = [f"http://example.org/f{number // CHAPTERS}/n{number}.html" for number in range(size)]
    pages = []
    for number, url in enumerate(urls):
        folder, place = divmod(number, CHAPTERS)
        siblings = urls[folder * CHAPTERS : (folder + 1) * CHAPTERS]
        is_book = folder % 2 == 0
        onward = siblings[place + 1 : place + 2] if is_book else []
        back = siblings[max(place - 1, 0) : place] if is_book else []
        links = urls[:10] + onward + back + (siblings[:1] if place else siblings) + chance.sample(urls, 5)
        terms = dict.fromkeys(chance.sample(WORDS, TERMS), 2)
        pages.append(Signs(url, f"Page {number}", "en", links, onward, back, [], False, terms))
    return pages


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or ["10000", "100000"]):
        pages = host(size)
        start = time.process_time()
        count = len(group(pages, {}))
        print(f"{size:>9,} pages  {count:>7,} documents  {time.process_time() - start:6.2f} s of CPU")
