import sqlite3
from contextlib import closing

import pytest
from world import MODEL, Web, model_in

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator.answering import answer

CODES = '[tables.codes]\ncsv = "codes.csv"\ntypes = { area = "number" }\n'


def rows(model, sql):
    return [tuple(row.values()) for row in answer(model, sql, Web()).rows]


def test_a_model_names_its_hosts_sources_and_inherited_columns(tmp_path):
    model = model_in(tmp_path)
    assert model.hosts == {"atlas.test", "members.test", "governments.test"}
    assert [name for name, source in model.sources.items() if source.may_be_empty] == ["governments"]
    assert list(model.classes["nato_country"].columns) == ["name", "joined", "capital", "population", "form"]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("[tables.atlas]", "[tables.atlas", "line 5"),
        pytest.param(MODEL, "", "tables: this is missing", id="empty"),
        ("url_from", "url_form", "tables.countries: .* did you mean url_from"),
        ('"atlas.url"', '"atlas.ulr"', "tables.countries.url_from: .* did you mean url"),
        ('"atlas.url"', '"countries.name"', "countries needs countries"),
        ('url_from = "atlas.url"', "", "tables.countries: give it"),
        ('"atlas.url"', '"atlas.url"\nlifetime = 7', "tables.countries.lifetime: write"),
        ('"number"', '"numbr"', "types.area: .* did you mean number"),
        ('"members.json"', '"none.json"', "tables.members: There is no wrapper"),
        ("http://atlas.test/", "atlas.test", "tables.atlas: .* not a URL"),
        ("governments.test/", "{country}.test/", "input in its host"),
        ('inherits = "country"', 'inherits = "nato_country"', "cycle"),
        ('capital = "capital"', 'capital = "capitol"', "sources.countries.capital: .* did you mean capital"),
        ('name = "country", joined', "joined", "classes.nato_country.key"),
        ('form = "form"', 'population = "form"', "population is text here and integer elsewhere"),
        ("classes.page", "classes.Atlas", "used twice"),
        ('["L1"]', '["L1"]\n"Land 2" = "L1"', "aliases: 'L1' stands for"),
    ],
)
def test_mistakes_are_named_with_their_place(tmp_path, right, wrong, message):
    with pytest.raises(InputError, match=message):
        model_in(tmp_path, MODEL.replace(right, wrong))


@pytest.mark.parametrize(
    "saved",
    [
        b"country,area\nL1,1500\nPer\xc3\xba,2.5\n",
        "Areas;\r\n\r\nCountry;Area\r\nL1;1.500\r\n;\r\nPerú;2,5\r\nTotal;1.502,5".encode("cp1252"),
        "country,area\nL1,1500\nPeru\u0301,2.5".encode(),
        "country\tarea\nL1\t1,500\nPerú\t2.5".encode("utf-16"),
    ],
)
def test_a_csv_file_is_read_as_it_was_saved(tmp_path, saved):
    (tmp_path / "codes.csv").write_bytes(saved)
    assert rows(model_in(tmp_path, MODEL + CODES), "SELECT * FROM codes") == [("Land 1", 1500), ("Perú", 2.5)]


def test_under_a_key_the_first_source_with_a_value_wins(tmp_path):
    (tmp_path / "codes.csv").write_text("country,area\na,1\nb,\n")
    with closing(sqlite3.connect(tmp_path / "x?.db")) as db:
        db.executescript(
            "CREATE TABLE t (n TEXT, a REAL); INSERT INTO t VALUES ('a', 7), ('b', 8.125), ('c', 9)"
        )
    model = f"""{CODES}
        [tables.old]
        sqlite = "x?.db"
        table = "t"
        [classes.land]
        key = "name"
        sources.codes = {{ name = "country", area = "area" }}
        sources.old = {{ name = "n", area = "a" }}
    """
    assert rows(model_in(tmp_path, model), "SELECT * FROM land") == [("a", 1), ("b", 8.125), ("c", 9)]
