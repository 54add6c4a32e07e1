"""What counts as a difference between a crawl's sight of a page and a replay's."""

from io import BytesIO

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tucuxi_scrapy.crawling.archive.page_loads import Sight
from tucuxi_scrapy.crawling.audit.findings import AuditSummary
from tucuxi_scrapy.crawling.audit.likeness import differences


def screen(banner, quality=60):
    image = Image.new("RGB", (1280, 720), "white")
    image.paste(banner, (0, 0, 1280, 100))
    image.save(file := BytesIO(), "JPEG", quality=quality)
    return Sight("", file.getvalue())


@given(st.text(), st.integers(0), st.integers(0))
def test_a_clock_or_a_counter_makes_no_difference(text, then, now):
    assert differences(Sight(f"{text} {then}", b""), Sight(f"{text} {now}", b"")) == []


def test_a_screen_differs_by_its_colours_but_not_by_noise_or_an_animation():
    red, blue = screen("red"), screen("blue")
    [lack] = differences(red, blue, blue)
    assert lack.reason == "it looks different in a replay: 14% of its first screen"
    assert differences(red, screen("red", quality=20)) == []
    assert differences(red, blue, screen("green")) == differences(red, blue, red) == []


@given(st.integers(0, 10**6), st.integers(1, 10**6))
def test_the_share_is_rounded_to_neither_all_nor_none(whole, others):
    headline = AuditSummary(whole + others, whole).headline()
    assert ("(0%)" in headline, "(100%)" in headline) == (not whole, False)
