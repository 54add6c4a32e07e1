import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tucuxi_scrapy.mediator.values import TYPES, Notation, read_value


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("80,722,792", "integer", 80722792),
        ("80.722.792", "integer", 80722792),
        ("80\u202f722\u202f792", "integer", 80722792),
        ("1'234", "integer", 1234),
        ("12,34,567", "integer", 1234567),
        ("357.021 km²", "integer", 357021),
        ("1.000", "integer", 1000),
        ("1,2 million", "integer", 1200000),
        ("106,113 (July 2011 est.)", "integer", 106113),
        ("106,113 July 2011 est.", "integer", 106113),
        ("106,113[3]", "integer", 106113),
        ("approx. 500", "integer", 500),
        ("$3.5bn", "number", 3.5e9),
        ("$3.5m", "number", 3.5e6),
        ("3.5 m", "number", 3.5),
        ("\u22121.234,5 €", "number", -1234.5),
        ("-$5", "number", -5),
        ("(1,234.50)", "number", -1234.5),
        ("0,125%", "number", 0.125),
        ("\uff11\uff0e\uff15", "number", 1.5),
        (".5", "number", 0.5),
        ("1.5E+3", "number", 1500),
        ("4 April 1949", "date", "1949-04-04"),
        ("Sept. 3rd, 2001", "date", "2001-09-03"),
        ("2001-09-03T10:00", "date", "2001-09-03"),
        ("23.05.1949", "date", "1949-05-23"),
        ("Yes (since 1990)", "boolean", 1),
        ("FALSE", "boolean", 0),
    ],
)
def test_values_are_read_as_sites_write_them(text, kind, value):
    assert read_value(text, kind, Notation()) == value


@pytest.mark.parametrize(
    ("text", "kind", "reason"),
    [
        ("NA (2011 est.)", "integer", "no integer"),
        ("no indigenous inhabitants; note: 30 staff", "integer", "no integer"),
        ("#DIV/0!", "number", "no number"),
        ("10-20", "integer", "no integer"),
        ("1.5", "integer", "no integer"),
        ("9" * 30, "integer", "no integer"),
        ("357.021 km²", "number", "ambiguous"),
        ("01/02/2024", "date", "ambiguous"),
        ("31 February 2024", "date", "no date"),
        ("perhaps", "boolean", "neither"),
    ],
)
def test_nothing_is_guessed(text, kind, reason):
    with pytest.raises(ValueError, match=reason):
        read_value(text, kind, Notation())


def test_other_values_or_the_model_settle_what_is_ambiguous():
    assert read_value("357.021 km²", "number", Notation().inferred_from([("number", "2,5 km²")])) == 357021
    assert read_value("357.021", "number", Notation(".").inferred_from([("number", "2,5")])) == 357.021
    assert (
        read_value("01/02/2024", "date", Notation().inferred_from([("date", "12/31/2023")])) == "2024-01-02"
    )
    assert Notation().inferred_from([("number", "2,5"), ("number", "2.5")]) == Notation()


@settings(max_examples=100)
@given(st.integers(-(10**15), 10**15), st.sampled_from([",", ".", " ", "'", ""]))
def test_an_integer_is_read_however_it_is_grouped(number, mark):
    assert read_value(f"{number:,}".replace(",", mark), "integer", Notation()) == number


@settings(max_examples=200)
@given(st.text("0123456789.,-/ eE$(k²٣"), st.sampled_from(["integer", "number", "date"]))
def test_any_text_gives_its_type_or_a_reason(text, kind):
    try:
        outcome = type(read_value(text, kind, Notation()))
    except ValueError as error:
        outcome = str(error)
    assert outcome is TYPES[kind] or outcome.startswith("is ")
