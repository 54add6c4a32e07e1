"""A small bookshop in several designs, for verification and repair."""

from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.page import PageMarkup

TITLES = ["Salt Roads", "The Quiet Ferry", "Nine Lanterns", "Moss", "A Map", "Low Tide", "Old Oak", "Bells"]
PEOPLE = ["Ada Voss", "Bo Ek-Hall", "Cy Marsh", "Di Ito", "Eva Lund", "Fi Roy", "Gil Ama", "Hu Li", "Io Sen"]
BOOKS = [
    {
        "title": title,
        "authors": PEOPLE[n : n + 1 + n % 2],
        "price": f"${11 + 3 * n}.{10 + 7 * n}",
        "weight": f"{210 + 37 * n} g",
    }
    for n, title in enumerate(TITLES)
]


def url(number):
    return f"http://shop.test/books/{number}"


def framed(body):
    return f"<nav><a href='/'>Home</a></nav><div id='main'>{body}</div><footer>Open all week</footer>"


def old(book):
    authors = ", ".join(f"<a href='/by'>{name}</a>" for name in book["authors"])
    return framed(f"""<h1>{book["title"]}</h1><table>
        <tr><td>Written by:</td><td>{authors}</td></tr>
        <tr><td>Price:</td><td>{book["price"]}</td></tr>
        <tr><td>Postage:</td><td>$2.{len(book["title"]) + 10}</td></tr>
        <tr><td>Weight:</td><td>{book["weight"]}</td></tr></table>""")


def rebuilt(book):
    authors = "".join(f"<li>{name}</li>" for name in book["authors"])
    price = f"<h3>PRICE</h3><p>{book['price']} (from May)</p>" if book["price"] else ""
    return f"""<header><b>New look</b></header><article><h1 class="hero">{book["title"]}</h1>
        <section><p>weight: {book["weight"]}</p></section>
        <section><h3>POSTAGE</h3><p>$3.{len(book["title"]) + 10}</p></section><section>{price}</section>
        <section><h3>WRITTEN BY</h3><ul>{authors}</ul></section></article>"""


def with_total(book, total=None):
    """With free postage, the price stands twice."""
    return framed(f"""<h1>{book["title"]}</h1><p>Price: <b id="net">{book["price"]}</b></p>
        <hr><div>Total price: <i id="gross">{total or book["price"]}</i></div>""")


def pages(design, books=BOOKS):
    return [PageMarkup(url(number), design(book)) for number, book in enumerate(books)]


def book_wrapper():
    return learn([Example(url(number), old(book), [book]) for number, book in enumerate(BOOKS[:3])])


ABOUT = PageMarkup("http://shop.test/about", framed("<h1>About Us</h1><p>We have sold books since 1990.</p>"))
INDEX = PageMarkup("http://shop.test/", framed("".join(old(book) for book in BOOKS)))
