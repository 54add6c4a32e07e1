"""Pages per CPU second, parsing included: python benchmarks/wrapper_speed.py [WRAPPER.json FOLDER]

With no arguments, it learns from three generated pages of 100 KB and reads 300 more.
"""

import random
import sys
import time
from pathlib import Path

from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.wrapper import Wrapper

URL = "http://shop.test/"


def generated(number: int) -> Example:
    chance = random.Random(number)
    title, maker = f"Camera {number}", chance.choice(["Acme", "Borealis", "Corvid Optics"])
    price = f"${chance.randrange(50, 900)}.{chance.randrange(10, 99)}"
    menu = "".join(f'<li class="entry"><a href="/shelf/{n}">Shelf {n}</a></li>\n' for n in range(800))
    html = (
        f"<ul>{menu}</ul><h1>{title}</h1><table><tr><th>Maker:<td>{maker}"
        f'<tr><th>Price:<td class="price">{price}</table><ul>{menu}</ul>'
    )
    return Example(f"{URL}{number}", html, [{"title": title, "maker": maker, "price": price}])


def main() -> None:
    if len(sys.argv) == 3:
        source, folder = map(Path, sys.argv[1:])
        wrapper = Wrapper.from_json(read_text(source), source.name)
        pages = [read_text(path) for path in sorted(folder.glob("*.htm*"))]
    else:
        wrapper = learn([generated(number) for number in range(3)])
        pages = [generated(number).html for number in range(3, 303)]
    for name, read in {"rules alone": wrapper.rules.extract, "verified": wrapper.read}.items():
        start = time.process_time()
        for html in pages:
            read(PageMarkup(URL, html))
        print(f"{name}: {len(pages) / (time.process_time() - start):.0f} pages per CPU second")


if __name__ == "__main__":
    main()
