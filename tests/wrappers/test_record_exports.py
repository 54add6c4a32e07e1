"""Keys, joins and types in the table `records`."""

import random

import pyarrow.parquet as pq
import pytest
from harness import Reply, redirect

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.operations.export.record_types import Price, UnreadText, notation_of, typed_value
from tucuxi_scrapy.operations.export.records import merged_by_key
from tucuxi_scrapy.operations.export.selection import ExportOptions
from tucuxi_scrapy.operations.export.writing import export
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn


@pytest.mark.parametrize(
    ("kind", "language", "texts", "first"),
    [
        ("number", "de", ["1.234"], 1234),
        ("number", "en", ["1.234"], 1.234),
        ("number", "de-CH", ["1.234"], 1.234),
        ("number", "en", ["1.234", "2,50"], 1234),
        ("number", "en", ["1.234", "2,50", "2.50"], "is ambiguous"),
        ("number", "", ["1.234"], "is ambiguous"),
        ("number", "en", ["85 m2"], 85),
        ("integer", "en", ["2.5"], "is no integer"),
        ("date", "en-US", ["01/02/2024"], "2024-01-02"),
        ("date", "en-US", ["01/02/2024", "25/12/2024"], "2024-02-01"),
        ("date", "en", ["01/02/2024"], "is ambiguous"),
        ("date", "de", ["01.02.2024 bis 03.02.2024"], "holds several dates"),
        ("date", "en-CA", ["01/02/2024"], "is ambiguous"),
        ("date", "es-US", ["01/02/2024"], "2024-01-02"),
        ("date", "sv-SE", ["01/02/2024"], "2024-02-01"),
        ("date", "fr-CA", ["01/02/2024"], "2024-02-01"),
        ("date", "ja", ["01/02/2024"], "is ambiguous"),
        ("date", "it", ["3 ago 2024"], "2024-08-03"),
        ("number", "es", ["1.234"], "is ambiguous"),
        ("number", "es-ES", ["1.234"], 1234),
        ("number", "es-PA", ["1.234"], 1.234),
        ("number", "de-XX", ["1.234"], 1234),
        ("number", "../de", ["1.234"], "is ambiguous"),
        ("price", "fr", ["1 299,00 €"], Price(1299, "EUR")),
        ("price", "en", ["$5 (20% off)"], Price(5, "$")),
        ("price", "en", ["£10 £8"], "holds several numbers"),
    ],
)
def test_the_column_decides_and_then_the_language(kind, language, texts, first):
    value = typed_value(texts[0], kind, notation_of(texts, kind, language))
    assert (value.reason if isinstance(value, UnreadText) else value) == first


def test_a_merged_value_is_the_only_one_that_its_records_have():
    chance = random.Random(1)
    rows = [
        {"_url": str(n), "_doubts": [], "sku": chance.choice([None, *range(60)])}
        | {"stock": chance.choice([None, None, 0, 1])}
        for n in range(200)
    ]
    merged = list(merged_by_key(rows, ["sku"], ["sku", "stock"]))
    assert sorted(int(url) for row in merged for url in row["_urls"]) == list(range(200))
    for row in merged:
        values = {rows[int(url)]["stock"] for url in row["_urls"]} - {None}
        assert bool(row["_doubts"]) == (len(values) > 1)
        assert row["stock"] == (values.pop() if len(values) == 1 else None)
        assert row["sku"] is not None or len(row["_urls"]) == 1


def test_a_list_is_joined_with_the_pages_that_it_names(web, tucuxi):
    site = "http://shop.test/"
    links = {"/a#top": "Anker", "/old,1": "Boje", "/gone": "Kette", "/%61": "Anker"}
    listing = "<h1>Angebote</h1><ul>{}</ul>".format(
        "".join(f'<li><a href="{link}">{name}</a></li>' for link, name in links.items())
    )
    goods = {"a": {"name": "Anker", "price": "1.234 €"}, "b": {"name": "Boje", "price": "2.500 €"}}
    detail = '<html lang="de"><h1>{name}</h1><p>Preis: <b>{price}</b></p>'
    web.pages = {site + path: Reply(detail.format(**good)) for path, good in goods.items()}
    marks = {
        "list": [Example(site, listing, [{"link": link, "name": name} for link, name in links.items()])],
        "details": [Example(site + path, detail.format(**good), [good]) for path, good in goods.items()],
    }
    web.pages |= {site: Reply(listing), f"{site}old,1": redirect("/b")}
    for job, seeds in (("list", site), ("details", "links.csv")):
        (tucuxi.folder / f"{job}.json").write_text(learn(marks[job]).to_json(), "utf-8")
        tucuxi.crawl(seeds, spider="wrapper", wrapper=f"{job}.json", follow="false", job=job)
        export(
            [tucuxi.folder / "list"], "records", tucuxi.folder / "links.csv", ExportOptions(columns=("link",))
        )
    options = ("--join", "link=details", "--type", "price=price", "--key", "name")
    tucuxi.run("export", "list", "records", *options, "-o", "all.parquet")
    rows = pq.read_table(tucuxi.folder / "all.parquet").to_pylist()
    assert [(row["name"], row["link_name"], row["price"], row["price_currency"]) for row in rows] == [
        ("Anker", "Anker", 1234.0, "EUR"),
        ("Boje", "Boje", 2500.0, "EUR"),
        ("Kette", None, None, None),
    ]
    assert rows[2]["_doubts"] == ["link: the joined job has no record of this page"]
    for wrong in (ExportOptions(key=("sku",)), ExportOptions(types=(("name", "money"),))):
        with pytest.raises(InputError, match="one of"):
            export([tucuxi.folder / "list"], "records", tucuxi.folder / "no.csv", wrong)
