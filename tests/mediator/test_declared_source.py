"""What a job's pages declare, as a table of a model."""

import json
from contextlib import closing

from world import wrapper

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


def test_a_deleted_job_fails_only_the_queries_that_need_it(tucuxi, tmp_path):
    (tmp_path / "t.csv").write_text("name\nMug\n")
    (tmp_path / "w.json").write_text(wrapper("name"))
    (tmp_path / "model.toml").write_text(f"""{MODEL}
        [tables.t]
        csv = "t.csv"
        [tables.linked]
        wrapper = "w.json"
        url_from = "Products._url"
        [classes.thing]
        sources.linked = {{ name = "name" }}
    """)
    assert json.loads(tucuxi.run("query", "model.toml", "SELECT * FROM t", "-o", "-").stdout) == {
        "name": "Mug"
    }
    for name in ("Products", "linked", "thing"):
        refusal = tucuxi.refusal("query", "model.toml", f"SELECT * FROM t, {name}")
        assert "tables.products: shop is not a job" in refusal
