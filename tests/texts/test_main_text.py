from harness import Reply

from tucuxi_scrapy.texts.completion import completed
from tucuxi_scrapy.texts.extraction import main_text
from tucuxi_scrapy.texts.model import Paragraph

FIRST = "The heron stands in the shallows for hours, and strikes only when a fish comes within reach. " * 3
SECOND = "It nests in colonies high in the trees, often in the same wood for a hundred years or more. " * 3
MENU = '<nav><a href="/">Home</a> <a href="/shop">Shop</a> <a href="/help">Help</a></nav>'
ARTICLE = f"""<title>Herons</title>{MENU}<article><h1>Herons</h1><p>{FIRST}</p><h2>Nests</h2>
<p>{SECOND}See <a href="/rooks">the rook</a> too.</p><pre><code>count = 1
print(count)</code></pre></article><footer>All rights reserved</footer>"""


def test_an_article_keeps_its_paragraphs_and_loses_its_menus():
    paragraphs = main_text("http://a.test/", ARTICLE)
    assert [(part.kind, part.text) for part in paragraphs][-4:] == [
        ("text", FIRST.strip()),
        ("heading", "Nests"),
        ("text", f"{SECOND}See the rook too."),
        ("code", "count = 1\nprint(count)"),
    ]
    assert paragraphs[-3].level == 2
    assert 0 < paragraphs[-2].linked < 0.1


def test_what_stands_between_the_parts_of_an_extract_is_put_back():
    texts = (
        "Cookie notice",
        "Binoculars for the marsh and the coast",
        "120 euros",
        "A scope for the far side of it",
        "Legal",
    )
    visible = [Paragraph(text) for text in texts]
    assert completed([visible[1], visible[3]], visible) == visible[1:4]
    assert completed([], visible) == visible


def test_texts_are_made_on_request_and_catch_up_with_the_job(web, tucuxi):
    web.pages = {
        "http://a.test/": Reply(ARTICLE),
        "http://a.test/rooks": Reply("Rooks.\n\nThey are black.", headers={"Content-Type": "text/plain"}),
    }
    tucuxi.crawl("a.test", spider="national", content="true", max_pages=1)
    assert not (tucuxi.folder / "job/derived").exists()
    [row] = tucuxi.export("texts")
    assert f"{FIRST.strip()}\n\nNests\n\n" in row["text"]
    assert "Shop" not in row["text"]
    tucuxi.crawl("a.test", spider="national", content="true")
    assert [row["text"] for row in tucuxi.export("texts")][1:] == ["Rooks.\n\nThey are black."]
    tucuxi.crawl("a.test", spider="national", job="bare")
    assert "content=true" in tucuxi.refusal("export", "bare", "texts")
