import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tucuxi_scrapy.web.urls.normalising import normalise

ID = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.mark.parametrize(
    ("path", "clean"),
    [
        (f"a;jsessionid={ID}.node1?b=1", "a?b=1"),
        ("a?PHPSESSID=abc", "a"),
        ("a?x=1&CFID=12&CFTOKEN=34&y=2", "a?x=1&y=2"),
        ("(S(lit3py55t21z5v55vlm25s55))/a.aspx", "a.aspx"),
        ("app/(X(1)S(lit3py55t21z5v55vlm25s55))/a.aspx", "app/a.aspx"),
        (f"a?t=5&sid={ID}", "a?t=5"),
    ],
)
def test_session_ids_are_dropped(path, clean):
    assert normalise(f"http://a.it/{path}") == f"http://a.it/{clean}"


@pytest.mark.parametrize(
    "path",
    ["a?sid=42", "a?sid=12345678901234567890", "a?session=2024-spring-plenary", f"a?id={ID}", "(film)/a"],
)
def test_other_ids_stay(path):
    assert normalise(f"http://a.it/{path}") == f"http://a.it/{path}"


@settings(max_examples=200)
@given(st.lists(st.sampled_from(["a", "/", "?", "&", "=", ";jsessionid=1", "cfid=2", f"sid={ID}"])))
def test_normalising_twice_changes_nothing(parts):
    url = normalise("http://a.it/" + "".join(parts))
    assert normalise(url) == url
