"""Shops of random designs, with index pages and side boxes, and a crawl of them without the network."""

import random
from typing import NamedTuple

from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.repairing import repair

KINDS = ["Oak", "Steel", "Linen", "Copper", "Walnut", "Brass", "Glass", "Wool"]
THINGS = ["Lamp", "Kettle", "Garden Chair"]
LABELS = {"price": "Price", "weight": "Weight", "maker": "Made by"}
HELP = "This is what the maker tells us, and we check it once a year against our own measurements."
ROWS = [
    ('<table class="{c}">{rows}</table>', "<tr><th>{label}</th><td>{value}</td></tr>"),
    ('<dl class="{c}">{rows}</dl>', "<dt>{label}:</dt><dd>{value}</dd>"),
    ('<ul class="{c}">{rows}</ul>', "<li>{label}: {value}</li>"),
    ('<div class="{c}">{rows}</div>', '<div><h4>{label}</h4><p class="help">{help}</p><p>{value}</p></div>'),
    ('<div class="{c}">{rows}</div>', '<span class="{field}">{value}</span> <small>as listed</small>'),
]
ADDRESSES = [("/p/{n}", "/c/{n}"), ("/{slug}", "/range-{n}"), ("/shop/{slug}.html", "/shop/all-{n}.html")]


class Design(NamedTuple):
    names: list[str]  # of classes
    rows: tuple[str, str]
    order: list[str]
    has_side_box: bool
    has_labels_in_menu: bool

    @classmethod
    def draw(cls, rng):
        names = ["".join(rng.choices("bcdfgklmnprst", k=5)) for _ in range(8)]
        return cls(
            names, rng.choice(ROWS), rng.sample(list(LABELS), 3), rng.random() < 0.7, rng.random() < 0.4
        )

    def frame(self, title, body):
        menu = ["Home", "Offers", *(LABELS.values() if self.has_labels_in_menu else ()), "Contact"]
        links = "".join(f'<li><a href="/{word}">{word}</a></li>' for word in menu)
        return (
            f'<title>{title} | Stores</title><header class="{self.names[0]}"><ul>{links}</ul>'
            f'<div>Basket: <span class="price">£0.00</span></div></header>'
            f'<main class="{self.names[1]}">{body}</main>'
            f'<footer class="{self.names[2]}"><p>Free delivery over £50.00</p></footer>'
        )

    def cards(self, goods):
        card = '<div class="{c}"><h3><a>{title}</a></h3><p><b class="price">{price}</b></p></div>'
        return "".join(card.format(c=self.names[3], **item) for item in goods if item["price"])

    def product(self, item, others):
        box, row = self.rows
        values = ((field, item[field]) for field in self.order if item[field])
        rows = "".join(row.format(label=LABELS[f], field=f, value=value, help=HELP) for f, value in values)
        side = f"<h2>You may also like</h2><div>{self.cards(others)}</div>" * self.has_side_box
        own = (
            f"<h1>{item['title']}</h1>{box.format(c=self.names[4], rows=rows)}<button>Add to basket</button>"
        )
        return self.frame(item["title"], f'<div class="{self.names[5]}">{own}</div>{side}')


class Shop:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.design, self.addresses = Design.draw(rng), rng.choice(ADDRESSES)
        self.fields = ["title", "price", *rng.sample(["weight", "maker"], rng.randint(0, 2))]
        titles = rng.sample([f"{kind} {thing}" for kind in KINDS for thing in THINGS], 16)
        self.goods = {self._url(0, n, title): self._item(title, n) for n, title in enumerate(titles)}

    def _item(self, title, number):
        """A few of those that are not marked lack a value."""
        rng = self.rng
        values = {
            "price": f"£{rng.randint(5, 400)}.{rng.randint(10, 99)}",
            "weight": f"{rng.randint(100, 999)} g",
            "maker": f"{rng.choice(['Voss', 'Ito', 'Ek'])} {rng.choice(['Works', 'and Sons', 'Co'])}",
        }
        return {"title": title} | {
            k: None if number > 2 and rng.random() < 0.1 else v for k, v in values.items()
        }

    def _url(self, kind, number, title=""):
        return "http://shop.test" + self.addresses[kind].format(
            n=number, slug=title.lower().replace(" ", "-")
        )

    def truth(self, url):
        return {field: self.goods[url][field] for field in self.fields}

    def pages(self, design):
        goods = list(self.goods.values())
        pages = {url: design.product(item, self.rng.sample(goods, 3)) for url, item in self.goods.items()}
        for number in range(4):
            cards = design.cards(goods[4 * number : 4 * number + 4])
            pages[self._url(1, number)] = design.frame("Catalogue", f"<h1>Catalogue</h1><div>{cards}</div>")
        about = design.frame("About", "<h1>About us</h1><p>We have sold things since 1990.</p>")
        return pages | {"http://shop.test/": pages[self._url(1, 0)], self._url(0, "s", "about us"): about}


def crawl(wrapper, pages):
    """What each page gives in the end, and the repair."""
    parsed = [PageMarkup(url, html) for url, html in pages.items()]
    repaired = repair(wrapper, parsed)
    first = {page: wrapper.read(page) for page in parsed}
    is_kept = {page: read.records and not read.needs_repair for page, read in first.items()}
    return {
        page.url: first[page] if is_kept[page] else repaired.wrapper.read(page) for page in parsed
    }, repaired
