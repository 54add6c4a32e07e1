import pytest

from tucuxi_scrapy.documents.signs import signs_of
from tucuxi_scrapy.web.html.page import parse_html

NOTICE = f"<p>{'Our partners store cookies. ' * 120}</p>"


@pytest.mark.parametrize("sentences", [80, 200])
@pytest.mark.parametrize(
    "before", [f"<div hidden>{NOTICE}</div>", f"<nav>{NOTICE}</nav>"], ids=["hidden", "nav"]
)
def test_terms_are_of_the_page_and_not_of_what_every_page_repeats(before, sentences):
    html = f"{before}<main><p>{'Herons build nests. ' * sentences}</main>"
    assert signs_of(parse_html("http://a.test/", html)).terms.keys() == {"herons", "build", "nests"}
