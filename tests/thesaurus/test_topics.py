"""Sentences and example pages as a thesaurus, and the model's part in choosing senses."""

import textwrap

import pytest
from harness import Reply, page
from hypothesis import given, settings
from hypothesis import strategies as st

from tucuxi_scrapy.console.launching import check_inside
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.crawling.startup.search import make_queries
from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.thesaurus.choosing import choose_sense
from tucuxi_scrapy.thesaurus.examples import ExampleReader
from tucuxi_scrapy.thesaurus.formats.writing import format_thesaurus
from tucuxi_scrapy.thesaurus.model import ExamplePage
from tucuxi_scrapy.thesaurus.reading import parse_thesaurus, read_thesaurus
from tucuxi_scrapy.thesaurus.summary import summary_lines

PARAGRAPH = (
    "Seabirds cross whole oceans to reach their colonies. We want studies of how albatrosses, petrels "
    "and terns find the way, and of the storms that blow them off course"
)
HERON = "The heron is a wading bird. Herons build a nest of sticks, and the heron hunts fish in the marsh."
ROAST = "Roast the fish in a hot oven with butter, and serve the fish with a sauce of butter and lemon."


def terms(thesaurus):
    return [concept.term for concept in thesaurus.concepts]


@pytest.mark.parametrize(
    "text",
    [
        "Reports on sport: matches, teams, athletes and competitions.",
        "Reports on sport: matches, teams, athletes and competitions",
        "Computer games of any kind.",
        "Computer games of any kind",
        "Birds, nests and eggs.",
        "News about politics, elections and government",
        "how to set up replication and failover for a database server",
        "How to deploy a web server with node.js",
        "Articles on language, meaning, and the names of things.",
        "Pages on TLS (the protocol, not the magazine) and its ciphers.",
        "Notizie sul calcio e sulle squadre italiane",
        "Berichte über Vögel, ihre Nester und Eier.",
        "Статьи про птиц и их гнёзда",
        "Lintujen pesintä Suomen järvillä.",
        "关于鸟类迁徙和筑巢的文章。",
        "鳥の渡りと巣作りについての記事",
        "새의 둥지와 이동에 관한 기사.",
    ],
)
def test_a_sentence_is_a_description(text):
    assert read_thesaurus(text).description == parse_thesaurus(f"{text}\n").description == text


@pytest.mark.parametrize(
    "text",
    [
        "bird, nest, feather.",
        "law of the sea",
        "Department of Health and Human Services",
        "acute respiratory distress syndrome",
        "conservation of energy in the atmosphere,",
        "Birds of prey, lily of the valley, Bank of England",
        "oil and gas, research and development",
        "effects of climate change on birds, history of the railways in Italy",
        "effects of climate change on birds\nhistory of the railways in Italy\nlaw of the sea in the Arctic",
        "Effects of climate change on birds\nHistory of the railways in Italy",
        "bird of prey\nlaw of the sea\nSmith and Sons Ltd.",
        "owl\nheron\nthe birds of the marsh.",
        "uccello del paradiso, nido di rondine, gru",
        "history of the railways in Italy^2",
        "description: 2\nlike: 3",
        "term,note\nowl,It is a bird of the night.",
        "owl\n    SN It is a bird of the night.",
        "コンピュータネットワークセキュリティ",
    ],
)
def test_terms_stay_terms(text):
    thesaurus = read_thesaurus(text)
    assert (thesaurus.description, thesaurus.examples) == ("", ())


@settings(max_examples=30)
@given(st.integers(30, 120), st.sampled_from(["", "description: "]))
def test_a_paragraph_reads_the_same_however_it_is_wrapped(width, start):
    wrapped = textwrap.fill(f"{start}{PARAGRAPH}.", width)
    assert parse_thesaurus(f"# Mine\n{wrapped}\n") == read_thesaurus(f"{PARAGRAPH}.")


@pytest.mark.parametrize("width", [40, 60, 72, 80])
def test_a_wrapped_paragraph_needs_no_full_stop(width):
    assert parse_thesaurus(textwrap.fill(PARAGRAPH, width)).description == PARAGRAPH


def test_terms_beside_a_description_are_the_terms():
    both = parse_thesaurus("Description: How owls hunt\n  at night\nbird, -recipe")
    assert (both.description, terms(both)) == ("How owls hunt at night", ["bird", "recipe"])
    assert terms(parse_thesaurus("description: Owls and herons.\n-recipe")) == ["heron", "owl", "recipe"]
    assert (
        make_queries(parse_thesaurus("description: !images :fr owls."), load_lexicon(), 4)[0]
        == "images fr owls"
    )


def test_a_pin_keeps_the_description():
    text, _ = choose_sense("All about the heron and the crane, in a marsh.", "crane", "crane#4")
    assert parse_thesaurus(text).description == "All about the heron and the crane, in a marsh."
    assert "crane#4" in text


def test_example_pages_give_terms_and_are_written_with_their_text(tmp_path, web):
    web.pages[url := f"{web.origin}/heron"] = page(title="Grey heron", text=HERON)
    (tmp_path / "roast fish.html").write_text(page(title="Dinner #1", text=ROAST).body)
    (tmp_path / "topic.txt").write_text(f"like: {url}  # good\nunlike: roast fish.html\n")
    thesaurus = read_thesaurus(str(tmp_path / "topic.txt"))
    assert thesaurus.examples == (
        ExamplePage(url, f"Grey heron\n{HERON}"),
        ExamplePage("roast fish.html", f"Dinner #1\n{ROAST}", is_wanted=False),
    )
    assert {"heron", "nest"} <= set(terms(thesaurus))
    assert "fish" not in terms(thesaurus)
    assert list(summary_lines(thesaurus))[1] == "Unlike: roast fish.html (Dinner #1)"
    assert read_thesaurus(url).examples == thesaurus.examples[:1]
    assert len(read_thesaurus(f"{url} {tmp_path}/roast fish.html".replace(" ", ", ", 1)).examples) == 2
    web.pages.clear()
    assert (written := format_thesaurus(thesaurus)).startswith("thesaurus-format: 2")
    assert parse_thesaurus(written) == thesaurus


def test_example_pages_need_no_wordnet(tmp_path):
    text = (
        "Haikara on suuri lintu, ja haikara rakentaa pesänsä korkealle puuhun. Haikara syö kaloja järvestä."
    )
    (tmp_path / "a.html").write_text(page(title="Haikara", text=text).body, "utf-8")
    assert "haikara" in terms(read_thesaurus(str(tmp_path / "a.html"), load_model()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("like: missing.html", "neither a file nor"),
        ("missing.html", "no file missing.html"),
        ("owl\nlike:", "line 2 names no page"),
        ("unlike: a\n  TEXT Owls", "nothing names a subject"),
        ("like: a\n  TEXT Owls\nunlike: a", "both liked and unliked"),
        pytest.param("description: " + "owl " * 6000, "over 20,000 characters", id="long"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read_thesaurus(text)


def test_a_thesaurus_from_elsewhere_cannot_reach_what_is_private(tmp_path, web):
    (private := tmp_path / "private.html").write_text(page(text=HERON).body)
    web.pages[url := f"{web.origin}/t.txt"] = Reply(f"like: {private}")
    with pytest.raises(InputError, match="may name no file"):
        read_thesaurus(url)
    with pytest.raises(InputError, match="private address"):
        ExampleReader(is_foreign=True).read_all([ExamplePage(url, "")])
    (root := tmp_path / "console").mkdir()
    (root / "t.txt").write_text("like: ../private.html")
    for value in ("t.txt", f"unlike: {private}", f"{url}, {private}"):
        with pytest.raises(InputError, match="inside the console's folder"):
            check_inside(Workspace(root), [f"thesaurus={value}"])


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        ("TLS, certificate, cipher, handshake", {"certificate": "as written", "handshake": "as written"}),
        ("TLS, certificate#1, cipher, handshake", {"certificate": "document"}),
        ("Kubernetes, pod, deployment", {"pod": "as written", "deployment": "as written"}),
        ("Networking in the Linux kernel", {"kernel": "as written"}),
        (
            "How to configure TLS certificates and HTTPS security in an HTTP client",
            {"security": "as written", "certificate": "as written", "client": "computer"},
        ),
        ("Python, Apache, Vim, software, compiler", {"python": "as written", "compiler": "program"}),
        ("bird, crane, nest", {"crane": "wading bird"}),
        ("heron\n  BT bird\nbird\n  SYN fowl\nnest\nfeather", {"bird": "warm-blooded"}),
        ("heron, stork, egret, crane\n  BT lifting device", {"crane": "lifts"}),
        ("How to set up replication for a database server.", {"server": "computer"}),
        ("Reports on sport: matches, teams, athletes and competitions.", {"match": "contest"}),
        ("crane, construction, concrete, scaffolding", {"crane": "lifts"}),
        ("Reading from sockets and streams.", {"socket": "as written", "stream": "as written"}),
        ("Sewing buttons with a needle and thread.", {"thread": "cord", "button": "fastener"}),
    ],
)
def test_the_model_corrects_senses(text, meanings):
    shown = dict(line.split(": ", 1) for line in summary_lines(read_thesaurus(text, load_model())))
    for term, meaning in meanings.items():
        assert meaning in shown[term]


@pytest.mark.parametrize("with_model", [True, False])
@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        (
            "bird, nest, crane, swallow, bill, wing",
            {"crane": "wading", "swallow": "songbird", "bill": "bird"},
        ),
        ("nest, bird, crane, -recipe", {"crane": "wading", "not recipe": "directions"}),
        ("crane, Orion, constellation", {"crane": "constellation"}),
        ("heron\n  BT bird\nbird\n  SYN fowl\nnest", {"bird": "warm-blooded"}),
        ("dog, piano, river, tax", {"dog": "Canis", "river": "stream", "tax": "charge"}),
        ("Travel in Turkey and Jordan.", {"Turkey": "republic"}),
        ("Decorators and generators in Python.", {"Python": "as written"}),
        ("language, vowel, alphabet, word, speaker", {"alphabet": "letters"}),
    ],
)
def test_senses_need_no_model(text, meanings, with_model):
    thesaurus = parse_thesaurus(text, load_model() if with_model else None)
    shown = dict(line.split(": ", 1) for line in summary_lines(thesaurus))
    assert {term: shown[term] for term, meaning in meanings.items() if meaning not in shown[term]} == {}


@pytest.mark.parametrize(
    ("sentence", "meanings"),
    [
        (
            "I want pages about herons and cranes that wade in marshes.",
            {"heron": "wading bird", "crane": "wading bird", "marsh": "wet land", "wading": ""},
        ),
        ("Looking for information on wolves of the forest.", {"wolf": "canine", "forest": "trees"}),
        ("Find me articles about Stephen Crane.", {"Stephen Crane": "writer"}),
        ("The pages of a book.", {"page": "leaf", "book": ""}),
    ],
)
def test_a_request_is_no_term_and_a_plural_is_no_name(sentence, meanings):
    lines = dict(line.strip().split(": ", 1) for line in summary_lines(read_thesaurus(sentence)))
    del lines["Description"]
    assert lines.keys() == meanings.keys()
    assert [term for term, meaning in meanings.items() if meaning not in lines[term]] == []
