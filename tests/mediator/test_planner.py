import pytest
from world import MODEL, Web, model_in, url_of

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator.answering import answer, explain

LINKED = "countries c JOIN atlas a ON c._url = a.url"
OF_MEMBERS = f"FROM {LINKED} JOIN members m ON m.country = a.country"
LARGE = f"SELECT a.country, c.capital {OF_MEMBERS} WHERE c.population > 10000000"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return model_in(tmp_path_factory.mktemp("model"))


@pytest.mark.parametrize(
    ("sql", "rows", "countries", "governments"),
    [
        (LARGE, 4, 7, 0),
        (f"SELECT c.name {OF_MEMBERS} WHERE joined > 1965", 2, 2, 0),
        (
            "SELECT 1 FROM countries c, members m, atlas a WHERE c._url = url AND a.country = m.country",
            7,
            7,
            0,
        ),
        ("SELECT capital FROM members JOIN atlas USING (country) JOIN countries c ON c._url = url", 7, 7, 0),
        (f"SELECT capital FROM {LINKED} WHERE a.country = 'L1'", 1, 1, 0),
        (f"SELECT capital FROM {LINKED} WHERE a.country IN (SELECT country FROM members)", 7, 7, 0),
        (f"WITH m AS (SELECT * FROM members) SELECT 1 FROM {LINKED} JOIN m USING (country)", 7, 7, 0),
        (f"SELECT name FROM countries WHERE _url IN ('{url_of(3)}', 'http://other.test/')", 1, 1, 0),
        (
            "SELECT capital FROM members m LEFT JOIN atlas a ON a.country = m.country "
            "LEFT JOIN countries c ON c._url = a.url",
            *(7, 7, 0),
        ),
        (
            "SELECT (SELECT capital FROM countries c WHERE c._url = url) FROM atlas WHERE country = 'Land 2'",
            *(1, 1, 0),
        ),
        ("SELECT 1 FROM countries c JOIN members m ON m.country = c.name", 7, 20, 0),
        ("SELECT name, joined FROM nato_country", 7, 0, 0),
        ("SELECT form FROM members m JOIN governments g ON g.country = trim(m.country, 'L')", 7, 0, 7),
        ("SELECT capital FROM linked_member", 7, 7, 0),
        ("SELECT count(*) FROM country", 1, 0, 0),
        ("SELECT name FROM nato_country WHERE population > 10000000", 4, 7, 0),
        ("SELECT capital, form FROM nato_country WHERE joined < 1955", 2, 2, 2),
        ("SELECT capital FROM country JOIN members ON name = country", 7, 7, 0),
        ("SELECT form FROM governments WHERE country = 'a' OR country IN ('b', 'c')", 3, 0, 3),
        ("SELECT form FROM governments JOIN members USING (country)", 7, 0, 7),
        (
            "SELECT form FROM countries c, json_each(c.neighbours) n JOIN governments g "
            f"ON g.country = n.value WHERE c._url = '{url_of(3)}'",
            *(2, 1, 2),
        ),
    ],
)
def test_only_the_pages_that_matter_are_fetched(model, sql, rows, countries, governments):
    web = Web()
    found = answer(model, sql, web)
    assert (len(found.rows), web.count("countries"), web.count("governments")) == (
        rows,
        countries,
        governments,
    )


def test_results_have_sql_names_and_the_models_types(model):
    sql = (
        f"SELECT a.country, m.country, c._url, area, neighbours, joined {OF_MEMBERS} ORDER BY joined LIMIT 1"
    )
    found = answer(model, sql, Web())
    assert list(found.columns.values()) == [str, str, str, float, list[str], int]
    assert found.rows == [
        {
            "country": "Land 1",
            "country_2": "Land 1",
            "_url": url_of(1),
            "area": 1500.0,
            "neighbours": ["Land 2", "Land 3"],
            "joined": 1951,
        }
    ]


def test_explain_fetches_nothing_and_counts_kept_pages_as_free(model):
    web = Web()
    assert explain(model, LARGE, web) == [
        "1. atlas a: 1 page",
        "2. members m: 1 page",
        "3. countries c, only for the _url given by atlas a, members m: about 10 pages",
        "In all: about 12 pages.",
    ]
    assert web.fetched == []
    answer(model, "SELECT 1 FROM atlas, members", web)
    assert explain(model, LARGE, web)[-1] == "In all: 7 pages."
    answer(model, LARGE, web)
    assert explain(model, LARGE, web)[-1] == "In all: 0 pages."


def test_explain_guesses_at_the_pages_of_inherited_columns(model):
    lines = explain(model, "SELECT capital FROM nato_country", Web())
    assert lines[1].endswith("about 11 pages of atlas, countries")


def test_inputs_are_escaped(model):
    web = Web()
    answer(model, "SELECT form FROM governments WHERE country = 'São Tomé & a/b#'", web)
    assert web.fetched == [
        ("governments", "http://governments.test/?q=S%C3%A3o%20Tom%C3%A9%20%26%20a%2Fb%23")
    ]


def test_failed_pages_and_unreadable_values_are_reported(model):
    web = Web()
    del web.records[url_of(4)]
    web.records[url_of(1)][0]["population"] = "unknown"
    found = answer(model, f"SELECT population {OF_MEMBERS} WHERE joined < 1955", web)
    assert (found.rows, found.failures) == ([{"population": None}], {url_of(4): "HTTP 404"})
    assert found.notes == [
        f"countries.population: 1 value left null: 'unknown' in {url_of(1)} is no integer."
    ]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("DELETE FROM atlas", "only read"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("PRAGMA table_info(atlas)", "only read"),
        ("", "one SELECT"),
        ("SELECT * FROM sqlite_master", "prohibited"),
        ("SELECT rowid FROM atlas", "prohibited"),
        ("SELECT * FROM atlass", "did you mean atlas"),
        ('SELECT "capitol" FROM countries', "did you mean capital"),
        ("SELECT capital FROM atlas", "capital is in countries"),
        ("SELECT FROM WHERE", "not valid SQL"),
        ("SELECT 'a", "quotation mark"),
        ("SELECT form FROM atlas, governments", "needs a value for country"),
        ("SELECT form FROM governments WHERE country LIKE 'L%'", "needs a value for country"),
    ],
)
def test_a_bad_query_is_refused_before_any_fetch(model, sql, message):
    web = Web()
    with pytest.raises(InputError, match=message):
        answer(model, sql, web)
    assert web.fetched == []


def test_a_query_stops_before_it_passes_the_limit_of_pages(tmp_path):
    web = Web()
    with pytest.raises(InputError, match="needs 21 pages"):
        answer(model_in(tmp_path, f"max_pages = 10\n{MODEL}"), "SELECT name FROM countries", web)
    assert web.count("countries") == 0
