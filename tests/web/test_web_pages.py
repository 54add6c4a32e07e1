import pytest

from tucuxi_scrapy.web.html.blocks import Block, Region
from tucuxi_scrapy.web.html.page import MAX_LINKS, parse_html
from tucuxi_scrapy.web.html.parsing import PARSING_ERRORS, ParseTask, parsing_pool
from tucuxi_scrapy.web.http.content import Content

URL = "http://a.org/page"
STORY = "The heron waits in the shallows. " * 10


def text_of(html):
    return " ".join(block.text for block in parse_html(URL, html).blocks())


def test_links():
    page = parse_html(
        URL,
        """<meta http-equiv=Refresh content="0; URL='r'"><link rel="NEXT" href=n><link rel=stylesheet href=s>
        <a href>x</a><a href="http://[">x</a><a href=a#1>x</a><a href=" a ">x</a><a href=/page#top>x</a>
        <map><area href=m></map><iframe src=i></iframe><base href=/d/></html><a href=late>x</a>""",
    )
    assert page.links == [f"http://a.org/d/{name}" for name in ("r", "n", "a", "m", "i", "late")]
    assert list(page.anchors()) == page.links


def test_frames():
    page = parse_html(URL, "<frameset><frame src=f></frameset>")
    assert (page.links, page.blocks()) == (["http://a.org/f"], [])


def test_head():
    page = parse_html(
        URL,
        """<html lang=it><title> Gli\n aironi </title><meta name=ROBOTS content=noindex>
        <meta name=otherbot content=none><meta name=Tucuxi content=nofollow>""",
    )
    assert (page.title, page.language, page.robots_tags()) == ("Gli aironi", "it", ["noindex", "nofollow"])
    bare = parse_html(URL, "<svg><title>icon</title></svg>")
    assert (bare.title, bare.language) == ("", None)


def test_anchors():
    anchors = parse_html(
        URL,
        """<nav><a href=/home><img alt=Home></a></nav><nav><a href=/h>Herons</a></nav>
        <p>Before <a href=/h title="Grey ones">wad<b>ers</b></a> after.<p hidden><a href=/x>Secret</a>""",
    ).anchors()
    assert anchors["http://a.org/h"] == ("Herons waders Grey ones", "Herons Before after.", False)
    assert anchors["http://a.org/home"][::2] == ("Home", True)
    assert anchors["http://a.org/x"][::2] == ("Secret", True)


def test_regions_and_words():
    html = (
        "<title>T</title><h2>Her<i>on</i>s</h2><ul><li><p>one<li>two</ul><b>a</b> <b>b</b><br>c<div>d</div>e"
    )
    assert parse_html(URL, html).blocks() == [
        Block(Region.TITLE, "T"),
        Block(Region.TITLE, "Herons"),
        Block(Region.LIST, "one"),
        Block(Region.LIST, "two"),
        *(Block(Region.BODY, text) for text in ("a b c", "d", "e")),
    ]


@pytest.mark.parametrize(
    "chrome",
    [
        "<script>x</script><style>x</style><!-- x --><h1 hidden>x</h1><noscript>x</noscript>",
        "<p hidden>x</p><span style='DISPLAY: none'>x</span>",
        "<nav>x</nav><header>x</header><footer>x</footer><aside>x</aside>",
        "<div role=navigation>x</div><div class='a mainMenu'>x</div><div id=left_sidebar>x</div>",
        "<ul>" + "<li><a href=/x>x</a>" * 3 + "</ul>",
    ],
)
def test_chrome_is_dropped(chrome):
    assert text_of(f"{chrome}<p>{STORY}") == STORY.strip()


@pytest.mark.parametrize(
    "wrapper",
    [
        "<div class=menu-open>",
        "<body class=nav hidden>",
        "<nav>",
        "<div hidden><main>",
        "<article><header>",
        "<noscript>",
        "<div hidden id=S:1>",
        "<div hidden><h1></h1>",
    ],
)
def test_content_survives_its_wrapper(wrapper):
    assert text_of(f"{wrapper}<p>{STORY}") == STORY.strip()


@pytest.mark.parametrize(
    "markup",
    ["<div>" * 5000, "<p><font size=2>x" * 10_000, "<table>" + "<tr><td><font>x<td><li>y" * 5000],
    ids=["deep", "paragraphs", "table"],
)
def test_deep_and_unclosed_markup_is_read(markup):
    assert parse_html(URL, markup + "<a href=/ok>ok</a>").anchors()["http://a.org/ok"].text == "ok"


@pytest.mark.parametrize(
    "markup",
    [
        "<div>" * 200_000,
        "<p>" + "".join(f"<b id={n}>" for n in range(4000)) + "<p>x" * 7000,
    ],
    ids=["nesting", "formatting"],
)
def test_costly_markup_is_refused_and_holds_up_no_other_page(markup):
    with parsing_pool(1) as pool:
        costly, plain = (
            pool.submit(ParseTask(URL, Content(b"", "utf-8", html.encode(), True), {}))
            for html in (markup, "<title>Tides</title>")
        )
        assert plain.result().title == "Tides"
        assert isinstance(costly.exception(), PARSING_ERRORS)


def test_links_are_capped():
    page = parse_html(URL, "".join(f"<a href=/{n}>x</a>" for n in range(MAX_LINKS + 1)))
    assert len(page.links) == MAX_LINKS
