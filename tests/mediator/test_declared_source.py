"""What a job's pages declare, as a table of a model."""

import json
from contextlib import closing

from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.mediator.model import named_files
from tucuxi_scrapy.web.http.content import Content

MODEL = """[tables.data]
job = "shop"
[tables.products]
job = "shop"
of_type = "Product"
types = { "offers.price" = "number" }
"""
SQL = """SELECT name, "offers.price" AS price, format FROM products JOIN data ON url = _url
WHERE "offers.price" > 10"""


def test_a_query_reads_declared_things(tucuxi, tmp_path):
    with closing(JobWriter(tmp_path / "shop")) as writer:
        for name, price in (("Mug", "4.50"), ("Kettle", 30)):
            thing = json.dumps({"@type": "Product", "name": name, "offers": {"price": price}})
            html = f'<script type="application/ld+json">{thing}</script>'
            row = dict.fromkeys(["content_type", "language", "parent", "title"])
            row |= {"url": f"http://a.test/{name}", "status": 200, "depth": 0, "fetched_at": "2020-01-01"}
            writer.add_page(row, Content(b"", "utf-8", html.encode(), True))
        writer.commit()
    (model := tmp_path / "model.toml").write_text(MODEL)
    answer = tucuxi.run("query", str(model), SQL, "-o", "-").stdout
    assert json.loads(answer) == {"name": "Kettle", "price": 30, "format": "json-ld"}
    assert tmp_path / "shop" in named_files(model)
