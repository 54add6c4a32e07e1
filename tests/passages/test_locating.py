"""A passage is found again in its page."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tucuxi_scrapy.passages.fragments import fragments_of, passage_key, passage_spans
from tucuxi_scrapy.texts.model import PageText, Paragraph

texts = st.builds(str.__mul__, st.text("ab A.?-\n\t\xa0é。", min_size=1), st.sampled_from([1, 9, 400]))
kinds, linked = st.sampled_from(["text", "heading", "code", "term"]), st.sampled_from([0, 0, 1])


@settings(max_examples=40)
@given(st.lists(st.builds(Paragraph, texts, kinds, linked=linked, entries=st.just(())), max_size=6))
def test_the_spans_hold_the_passage_and_nothing_else(paragraphs):
    page, whole = PageText(1, "http://a.test/", None, None, paragraphs), "".join(p.text for p in paragraphs)
    for fragment in fragments_of(page):
        found = "".join(
            whole[span.start : span.stop] for span in passage_spans(page, passage_key(fragment.text))
        )
        assert "".join(found.split()) == "".join(fragment.text.split())
