import pytest
from hypothesis import given
from hypothesis import strategies as st

from tucuxi_scrapy.crawling.feed_files import SafeCsvItemExporter
from tucuxi_scrapy.tables.cells import safe_cell


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =1", "\uff1d1", "-inf"])
def test_a_formula_becomes_text(text):
    assert safe_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-3", "+0.5", "-1,200.50", "-4%", "a=b", "one; two", "list:\n- owl (barn)"])
def test_other_text_is_unchanged(text):
    assert safe_cell(text) == text


def test_a_formula_cannot_hide_in_a_list_or_behind_another_separator():
    assert safe_cell(["=1", "b"]) == "'=1 | b"
    assert safe_cell("a;=1+1;@SUM(A1)") == "a;'=1+1;'@SUM(A1)"


@given(st.integers() | st.floats(allow_nan=False, allow_infinity=False))
def test_numbers_stay_numbers(number):
    assert safe_cell(number) == str(number)


def test_feeds_follow_the_same_rule_when_appended_to(tmp_path):
    path = tmp_path / "feed.csv"
    for _ in range(2):
        with path.open("ab") as file:
            exporter = SafeCsvItemExporter(file)
            exporter.start_exporting()
            exporter.export_item({"=a": b"=1", "b": -2, "c": ["@x", "é"], "d": None, "e": True})
            exporter.finish_exporting()
    assert path.read_text("utf-8") == "\ufeff'=a,b,c,d,e\n" + "'=1,-2,'@x | é,,true\n" * 2
