"""The table of what pages declare."""

import csv
import json
from contextlib import closing

import pytest

from tucuxi_scrapy.api.jobs import open_job
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.declared_table import flat_table
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.web.html.declared import declared_things, flattened
from tucuxi_scrapy.web.http.content import Content

KETTLE = {"@type": "Product", "name": "=Kettle", "offers": {"price": 30}, "color": ["red", "grey"]}
MUG = """<meta property="og:type" content="website"><meta property="og:title" content="Mugs">
<p itemscope itemtype="http://schema.org/Product"><a itemprop="url" href="mug"><b itemprop="name">Mug</b></a>
<span itemprop="offers" itemscope><meta itemprop="price" content="4.50"></span></p>
<script id="__NEXT_DATA__" type="application/json">{"props": {"stock": NaN, "odd": "\\ud800"}}</script>"""


def script(text):
    return f'<script type="application/ld+json">{text}</script>'


@pytest.fixture
def job(tmp_path):
    pages = [script("[" * 99 + "]" * 99), script("{broken") + script(json.dumps(KETTLE)), MUG]
    return job_of(tmp_path, pages)


def job_of(tmp_path, pages):
    with closing(JobWriter(tmp_path / "job")) as writer:
        for number, html in enumerate(pages):
            row = dict.fromkeys(["content_type", "language", "parent", "title"])
            row |= {"url": f"http://a.test/{number}", "status": 200, "depth": 0, "fetched_at": "2020-01-01"}
            writer.add_page(row, Content(b"", "utf-8", html.encode(), True))
        writer.commit()
    return open_job(tmp_path / "job")


@pytest.mark.parametrize(
    "form",
    [
        "<![CDATA[%s]]>",
        "\n// <![CDATA[\n%s\n// ]]>",
        "/*<![CDATA[*/%s/*]]>*/",
        "<!-- %s -->",
        "// a note\n[%s,]",
        "%s;",
        '{"@context": "https://schema.org", "@graph": [%s]}',
    ],
)
def test_json_ld_is_read_however_it_is_wrapped(form):
    assert declared_things("http://a.test/", script(form % json.dumps(KETTLE))) == [
        ("json-ld", "Product", KETTLE)
    ]


def test_every_format_gives_rows_and_a_page_past_the_limits_is_named(job, tmp_path, caplog):
    job.export("data", tmp_path / "data.json")
    rows = {row["format"]: row for row in json.loads((tmp_path / "data.json").read_bytes())}
    assert rows["json-ld"] == {
        "url": "http://a.test/1",
        "format": "json-ld",
        "type": "Product",
        "data": KETTLE,
    }
    assert rows["microdata"]["data"]["url"] == "http://a.test/mug"
    assert rows["opengraph"]["data"] == {"type": "website", "title": "Mugs"}
    assert rows["json"]["data"] == {"props": {"stock": None, "odd": "\ufffd"}}
    assert "http://a.test/0 declares: it has over 64 levels" in caplog.text


def test_parquet_holds_the_properties_as_json(job, tmp_path):
    from pyarrow.parquet import read_table

    job.export("data", tmp_path / "data.parquet")
    assert KETTLE in map(json.loads, read_table(tmp_path / "data.parquet")["data"].to_pylist())


def test_one_type_is_flattened_across_formats(job, tmp_path):
    job.export("data", tmp_path / "data.csv", of_type="product")
    rows = csv.DictReader((tmp_path / "data.csv").read_text("utf-8-sig").splitlines())
    assert sorted((row["name"], row["offers.price"], row["color"]) for row in rows) == [
        ("'=Kettle", "30", "red | grey"),
        ("Mug", "4.50", ""),
    ]
    with pytest.raises(InputError, match="use one of Product, __NEXT_DATA__, website"):
        job.export("data", tmp_path / "data.csv", of_type="Event")


def test_nested_things_are_found_by_their_type():
    posts = [
        {"@type": "BlogPosting", "name": name, "author": {"@type": "Person", "name": "Al"}} for name in "ab"
    ]
    rows = [{"url": "u", "format": "json-ld", "type": "Blog", "data": {"@type": "Blog", "blogPost": posts}}]
    assert list(flat_table(rows, "BlogPosting").rows) == [
        {"_url": "u", "_format": "json-ld", "name": name, "author.name": "Al"} for name in "ab"
    ]


def test_flattening_keeps_numbers_gaps_and_odd_names_beside_a_script_that_is_too_deep(tmp_path):
    book = r"""{"@type": ["Book", "\ud800"], "edition": 2.10, "a\u0000\udc00": "b\u0000",
        "part": [{"name": "One"}, {"name": "Two", "pages": 7}, {"name": ["Three", "III"], "pages": 9}]}"""
    pages = [script("[" * 70 + "]" * 70) + script(book) + script("[" * 99_999)]
    job_of(tmp_path, pages).export("data", tmp_path / "data.csv", of_type="Book")
    [row] = csv.DictReader((tmp_path / "data.csv").read_text("utf-8-sig").splitlines())
    assert (row["edition"], row["a\ufffd\ufffd"]) == ("2.10", "b\ufffd")
    assert (row["part.name"], row["part.pages"]) == ('One | Two | ["Three", "III"]', " | 7 | 9")


def test_flattening_has_limits():
    assert flattened({"k" * 600: {"a": 1}, "b": 2}) == {"b": [2]}
    with pytest.raises(ValueError, match="over 1,000,000 values"):
        flattened({"parts": [{str(number): 1} for number in range(1100)]})
