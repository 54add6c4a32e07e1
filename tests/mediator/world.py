"""A model of a few sites, and their pages in memory."""

from functools import cache
from urllib.parse import unquote

from tucuxi_scrapy.mediator.model import read_model
from tucuxi_scrapy.mediator.sources import PageRecords, Paging
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn

FIELDS = {
    "atlas": "country url",
    "members": "country joined",
    "countries": "name capital population area neighbours",
    "governments": "form",
}
MODEL = """
[aliases]
"Land 1" = ["L1"]

[tables.atlas]
wrapper = "atlas.json"
url = "http://atlas.test/"

[tables.members]
wrapper = "members.json"
url = "http://members.test/"
types = { joined = "integer" }

[tables.countries]
wrapper = "countries.json"
url_from = "atlas.url"
types = { population = "integer", area = "number" }

[tables.governments]
wrapper = "governments.json"
url = "http://governments.test/?q={country}"

[classes.country]
key = "name"
sources.atlas = { name = "country" }
sources.countries = { capital = "capital", population = "population" }
sources.governments = { name = "country", form = "form" }

[classes.nato_country]
inherits = "country"
key = "name"
sources.members = { name = "country", joined = "joined" }

[classes.linked]
inherits = "countries"
key = "_url"
sources.atlas = { name = "country", _url = "url" }

[classes.linked_member]
inherits = "linked"
key = "name"
sources.members = { name = "country" }

[classes.page]
sources.countries = { url = "_url", name = "name" }
sources.members = { name = "country" }
"""


@cache
def wrapper(fields):
    def example(n):
        record = {f: [f"{f} {n}a", f"{f} {n}b"] if f == "neighbours" else f"{f} {n}" for f in fields.split()}
        parts = {f: "</b><b>".join(v) if isinstance(v, list) else v for f, v in record.items()}
        html = "".join(f'<p class="{f}"><b>{text}</b></p>' for f, text in parts.items())
        return Example(f"http://site.test/{n}", html, [record])

    return learn([example(1), example(2)]).to_json()


def model_in(folder, text=MODEL):
    for name, fields in FIELDS.items():
        (folder / f"{name}.json").write_text(wrapper(fields))
    (folder / "model.toml").write_text(text)
    return read_model(folder / "model.toml")


def url_of(number):
    return f"http://Atlas.test/{number}#top"


class Web:
    """Twenty lands, of which 1, 4, 7… are members."""

    def __init__(self):
        self.fetched, self.next = [], {}
        self.records = {
            "http://atlas.test/": [{"country": f"Land {n}", "url": url_of(n)} for n in range(20)],
            "http://members.test/": [
                {"country": "L1" if n == 1 else f"Land {n}", "joined": str(1950 + n)} for n in range(1, 20, 3)
            ],
        }
        for n in range(20):
            self.records[url_of(n)] = [
                {
                    "name": f"Land {n}",
                    "capital": f"Town {n}",
                    "population": f"{n + 1},000,000 (2011 est.)",
                    "area": "1,500 km²",
                    "neighbours": [f"Land {n + 1}", f"Land {n + 2}"],
                }
            ]

    def count(self, table):
        return sum(name == table for name, _ in self.fetched)

    def records_per_page(self, source):
        return 10 if source.name in ("atlas", "members") else 1

    def kept(self, source, urls, fields):
        return {url: self._page(url, fields) for url in urls if (source.name, url) in self.fetched}

    def read(self, source, urls, fields):
        self.fetched += [(source.name, url) for url in urls if (source.name, url) not in self.fetched]
        return self.kept(source, urls, fields)

    def _page(self, url, fields):
        if "?q=" in url:
            records = [{"form": f"Form of {unquote(url.partition('=')[2])}"}]
        elif (records := self.records.get(url)) is None:
            return PageRecords([], [], "HTTP 404")
        shown = [{f: record.get(f) for f in fields} for record in records]
        return PageRecords(shown, [{} for _ in records], None, Paging(self.next.get(url), None))
