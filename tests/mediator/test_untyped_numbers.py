"""Columns without a type, in queries that treat them as numbers."""

import pytest
from world import MODEL, Web, model_in

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator.answering import answer

CSV = "name,n,price,time\na,9,4.50,9 min\nb,31,10,31 min\nc,100,-2,\nd,007,,\ne,,4.5,\nf,7,,\n"


@pytest.fixture
def model(tmp_path):
    (tmp_path / "t.csv").write_text(CSV)
    untyped = MODEL.replace('types = { joined = "integer" }', "")
    return model_in(tmp_path, f'{untyped}\n[tables.t]\ncsv = "t.csv"')


@pytest.mark.parametrize(
    ("sql", "values"),
    [
        ("SELECT n FROM t WHERE n>30", ["31", "100"]),
        ('SELECT n FROM t WHERE"n"<=7', ["007", "7"]),
        ("SELECT n FROM t x WHERE 2 * 15 < x.N", ["31", "100"]),
        ("SELECT n FROM t WHERE n BETWEEN 8 AND 31", ["9", "31"]),
        ("SELECT n FROM t WHERE n IN (7, 9)", ["9", "007", "7"]),
        ("SELECT n FROM t WHERE n = '7'", ["7"]),
        ("SELECT count(*) FROM t WHERE time = 9 OR time IN (31, 5)", [0]),
        ("SELECT value FROM json_each('[\"a\",1]') WHERE value = 1", [1]),
        (
            "SELECT id FROM (SELECT '1234567890123456789' AS id) WHERE id = 1234567890123456789",
            ["1234567890123456789"],
        ),
        ("SELECT price FROM t WHERE price = 4.5", ["4.50", "4.5"]),
        ("SELECT name FROM t WHERE n > price", ["a", "b", "c"]),
        ("SELECT name FROM t WHERE coalesce(n, 0) < 8", ["d", "e", "f"]),
        ("SELECT name FROM t WHERE n > (SELECT avg(n) FROM t)", ["b", "c"]),
        ("SELECT name FROM t GROUP BY name HAVING max(n) > 30", ["b", "c"]),
        ("WITH u AS (SELECT n AS m FROM t) SELECT m FROM u WHERE m > 30", ["31", "100"]),
        ("SELECT n FROM t WHERE n NOTNULL ORDER BY n", ["007", "7", "9", "31", "100"]),
        ("SELECT n AS m FROM t ORDER BY m DESC LIMIT 2", ["100", "31"]),
        ("SELECT * FROM t ORDER BY 2 DESC LIMIT 2", ["c", "b"]),
        ("SELECT n FROM t UNION SELECT price FROM t ORDER BY 1 DESC LIMIT 2", ["100", "31"]),
        ("SELECT max(n) FROM t UNION ALL SELECT min(price) FROM t", ["100", "-2"]),
        ("SELECT count(DISTINCT n), max(n) FROM t", [5]),
        ("SELECT name FROM t WHERE time > '5' AND name IS NOT NULL", ["a"]),
        ("SELECT count(*) FROM members WHERE joined > 200", [7]),
        ("SELECT form FROM governments WHERE country = 7", ["Form of 7"]),
    ],
)
def test_plain_numbers_give_the_numeric_answer_and_stay_as_written(model, sql, values):
    assert [next(iter(row.values())) for row in answer(model, sql, Web()).rows] == values


def test_the_results_columns_are_named_as_written(model):
    rows = answer(model, "SELECT sum(n), n > 1, 1 < t.n FROM t WHERE n = 9", Web()).rows
    assert rows == [{"sum(n)": 9, "n > 1": 1, "1 < t.n": 1}]


@pytest.mark.parametrize(
    ("clause", "noted"),
    [
        ("ORDER BY time", ["time"]),
        ("WHERE time > '30 min'", ["time"]),
        ("WHERE n > '30'", ["n"]),
        ("ORDER BY n, name", []),
    ],
)
def test_amounts_that_went_by_the_alphabet_are_noted(model, clause, noted):
    assert [note.split()[0] for note in answer(model, f"SELECT name FROM t {clause}", Web()).notes] == noted


def test_such_a_condition_still_saves_pages(model):
    sql = "SELECT capital FROM nato_country WHERE joined > 1966"
    assert answer(model, sql, web := Web()).rows == [{"capital": "Town 19"}]
    assert web.count("countries") == 1


@pytest.mark.parametrize("sql", ["SELECT 1 FROM t WHERE time > 30", "SELECT sum(time) FROM t"])
def test_other_text_asks_for_a_type(model, sql):
    with pytest.raises(InputError, match="uses time as a number, but '9 min' is no plain one; declare"):
        answer(model, sql, Web())
