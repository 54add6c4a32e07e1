import io
import random
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import nltk
import pytest

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.lexicon import detection, omw, wordnet
from tucuxi_scrapy.lexicon.detection import detect_language
from tucuxi_scrapy.relevance.chains import Chainer
from tucuxi_scrapy.relevance.cohesion import ConceptScorer
from tucuxi_scrapy.relevance.explanation import explain
from tucuxi_scrapy.thesaurus.model import Concept, Label, Thesaurus
from tucuxi_scrapy.web.html.blocks import Block, Region

BIRD, DOG = 1503061, 2084071
ITALIAN = """# Test\tita\t-\tnone
01503061-n\tita:lemma\tuccello
01503061-n\tita:def\t0\tanimale con le penne
02041246-n\tita:lemma\tgabbiano
01613294-n\tita:lemma\taquila
01614343-n\tita:lemma\taquila reale
02084071-n\tita:lemma\tcane
01621127-n\tita:lemma\tGAP!
01940403-v\tita:lemma\tvolare
"""
FINNISH = "01503061-n\tfin:lemma\tlintu\n"
SPANISH = "01503061-n\tlemma\tave\n02041246-n\tlemma\tgaviota\n01613294-n\tlemma\táguila\n"
PAGES = {
    "en": "The gulls and the eagles build on the cliffs, from which they fly out to sea.",
    "it": "I gabbiani e le aquile reali fanno il nido sulla scogliera, da dove volano verso il mare aperto.",
    "es": "Las gaviotas y las águilas anidan en los acantilados, desde donde vuelan hacia el mar abierto.",
    "de": "Die Vögel bauen ihre Nester auf den Klippen und fliegen von dort weit auf das Meer hinaus.",
}


def archive():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as files:
        files.writestr("omw-1.4/ita/wn-data-ita.tab", ITALIAN)
        files.writestr("omw-1.4/mcr/wn-data-spa.tab", SPANISH)
        files.writestr("omw-1.4/fin/wn-data-fin.tab", FINNISH)
    return content.getvalue()


@pytest.fixture(scope="module")
def wordnets(tmp_path_factory):
    """English, and a few Italian and Spanish words."""
    folder = tmp_path_factory.mktemp("lexicons")
    wordnet.load_lexicon()
    (folder / wordnet.lexicon_path().name).symlink_to(wordnet.lexicon_path())
    (folder / "nltk/corpora").mkdir(parents=True)
    (folder / "nltk/corpora/omw-1.4.zip").write_bytes(archive())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TUCUXI_DATA", str(folder))
        patch.setenv("TUCUXI_OFFLINE", "1")
        patch.setattr(nltk.data, "path", [str(folder / "nltk")])
        yield


def judge(text, *concepts):
    arguments = wordnet.load_lexicon(), Thesaurus(concepts)
    scorer, chains = ConceptScorer(*arguments), Chainer(*arguments).read([Block(Region.BODY, text)])
    return scorer, chains, explain(scorer, chains)


@pytest.mark.parametrize("language", PAGES)
@pytest.mark.parametrize("declared", [None, "en-US", "FR", "{{lang}}"])
def test_prose_overrules_the_declared_language(language, declared):
    assert detect_language(["Home", PAGES[language]], declared) == language


def test_short_text_names_and_nonsense_keep_the_declared_language():
    draw = random.Random(1).choice
    nonsense = " ".join("".join(draw("bcdlmnprst") + draw("aeiou") for _ in range(3)) for _ in range(200))
    for text in ("", "owl hawk", "Passer domesticus, Corvus corax, Turdus merula", nonsense, "w1 w2 " * 99):
        assert detect_language([text]) == "en"
        assert detect_language([text], "IT_ch") == "it"


LISTINGS = [
    "$ sudo apt-get install -y foo # the tool that reads from the disk and the net with this flag " * 9,
    "if (the.size() > 0 && this->from[i] != that) { return and_then(the, which); } " * 9,
    "Jan 12 10:00:01 host kernel[1]: read from /dev/sda1 and the /proc/mounts file " * 9,
]


@pytest.mark.parametrize("language", PAGES)
def test_code_does_not_decide_the_language(language):
    assert detect_language([*LISTINGS, PAGES[language]]) == language
    assert detect_language(LISTINGS, language) == language


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("ja", "カモメは崖の上に巣を作り、そこから海へ飛んでいきます。"),
        ("zh", "海鸥在悬崖上筑巢、然后从那里飞向大海寻找食物。"),
        ("ko", "갈매기는 절벽 위에 둥지를 짓고 거기에서 바다로 날아갑니다."),
    ],
)
def test_a_dense_script_outweighs_an_english_notice(language, sentence):
    notice = "This page and the pictures that are shown with it may be copied by anyone. " * 3
    assert detect_language([notice, *[sentence] * 8]) == language
    assert detect_language([*[notice] * 4, *[sentence] * 8], "en") == language
    assert detect_language([sentence, *[notice] * 3]) == "en"
    assert detect_language([notice, *["日本語", "Русский", "한국어", "Ελληνικά"] * 5]) == "en"


def test_a_page_without_prose_is_judged_by_its_tables():
    rows = ["| Název balíčku | Přidělená velikost | Poslední změna | Uživatelé, kteří jej používají |"] * 3
    assert detect_language([*rows, "Table"]) == "cs"


def test_plain_english_needs_no_model(monkeypatch):
    monkeypatch.delattr(detection, "_identifier")
    assert detect_language([*LISTINGS, PAGES["en"]]) == "en"


@pytest.mark.parametrize(("language", "anchor"), [("en", "Eagles"), ("it", "Gabbiani"), ("es", "Gaviotas")])
@pytest.mark.parametrize("term", ["bird", "uccello"])
def test_a_thesaurus_finds_pages_in_any_language(wordnets, language, anchor, term):
    scorer, chains, explanation = judge(PAGES[language], Concept(term, BIRD))
    assert (chains.language, chains.by_meaning) == (language, True)
    assert explanation.score > 0.5
    assert scorer.affinity(anchor, language) > 0.3


def test_a_vocabulary_holds_nouns_and_their_forms(wordnets):
    lexicon = wordnet.load_lexicon("it")
    assert lexicon.synsets is wordnet.load_lexicon().synsets
    assert lexicon.vocabulary.words == ["aquila", "aquila reale", "cane", "gabbiano", "uccello"]
    assert lexicon.vocabulary.word("Aquile reali") == 1


def test_a_term_is_found_once_whether_or_not_its_wordnet_lists_the_form(wordnets):
    text = "Keväällä {} palaa etelästä, ja silloin metsässä on paljon laulua aamusta iltaan."
    bird = Concept("lintu", BIRD, (Label("lintu", "fi"),))
    scorer, listed, _ = judge(text.format("lintu"), bird)
    _, unlisted, explanation = judge(text.format("linnut"), bird)
    assert (len(listed.words), list(listed.labels)) == (1, [])
    assert (len(unlisted.words), list(unlisted.labels)) == (0, [0])
    assert explanation.score > 0.5
    assert scorer.affinity("Lintujen laulu", "fi") == 1


def test_the_newest_release_that_has_the_language_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(newest := tmp_path / "corpora/omw-2.0.zip", "w") as files:
        rows = "01503061-n\tspa:lemma\tpájaro\n01503061-n\tspa:count\tpájaro\t2\n"
        files.writestr("omw-2.0/mcr/wn-data-spa.tab", rows)
    assert omw.read_lemmas("es", tmp_path) == [("pájaro", BIRD, True)]
    zipfile.ZipFile(io.BytesIO(archive())).extractall(tmp_path / "corpora")
    assert omw.read_lemmas("es", tmp_path) == [("pájaro", BIRD, True)]
    assert omw.read_lemmas("it", tmp_path)[0].text == "uccello"
    newest.write_text("damaged")
    assert omw.read_lemmas("es", tmp_path)[0].text == "ave"


def test_a_false_friend_does_not_match(wordnets):
    text = "The old man walked with the cane that his son gave him."
    assert judge(text, Concept("cane", DOG))[2].terms[0].found is False
    assert judge(text, Concept("dog", DOG, (Label("cane", "it"),)))[2].terms[0].found is False


def test_without_a_wordnet_labels_match_and_the_page_is_marked(wordnets):
    _, chains, explanation = judge(PAGES["de"], Concept("bird", BIRD, (Label("Vögel", "de"),)))
    assert (chains.language, chains.by_meaning) == ("de", False)
    assert explanation.score > 0.5
    assert judge(PAGES["de"], Concept("bird", BIRD))[2].score == 0


def test_a_missing_wordnet_is_named(wordnets):
    assert wordnet.lexicon_for("fr") is wordnet.lexicon_for("de") is None
    with pytest.raises(TucuxiError, match=r"tucuxi_scrapy\.lexicon fr"):
        wordnet.load_lexicon("fr")
    with pytest.raises(InputError, match="no wordnet for 'de'"):
        wordnet.load_lexicon("de")


def test_a_wordnet_that_another_process_prepared_since_can_be_loaded(wordnets):
    words = wordnet.load_lexicon("es").vocabulary.words
    assert wordnet.lexicon_for("ca") is None
    wordnet.lexicon_path("ca").symlink_to(wordnet.lexicon_path("es"))
    assert wordnet.load_lexicon("ca").vocabulary.words == words


@pytest.fixture
def online(monkeypatch):
    """No copy here, and a way to name the loopback port that downloads go to."""
    monkeypatch.setattr(nltk.data, "path", [])
    monkeypatch.setenv("no_proxy", "*")

    def use(port):
        monkeypatch.setattr(omw, "ARCHIVE_URL", f"http://127.0.0.1:{port}/omw-1.4.zip")
        monkeypatch.delenv("TUCUXI_OFFLINE", raising=False)

    return use


def test_a_failed_fetch_is_not_repeated_until_asked(online, tmp_path):
    answers = [b"<html>Sign in to this network</html>", archive()]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + answers.pop(0))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        online(server.server_port)
        assert omw.read_lemmas("it", tmp_path) == omw.read_lemmas("es", tmp_path) == []
        assert len(answers) == 1
        omw.allow_another_fetch(tmp_path)
        assert omw.read_lemmas("es", tmp_path)[0] == ("ave", BIRD, True)
        assert omw.read_lemmas("fr", tmp_path) == []
        server.shutdown()


def test_a_silent_server_is_given_up(online, tmp_path, monkeypatch):
    monkeypatch.setattr(omw, "TIMEOUT", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        online(silent.getsockname()[1])
        assert omw.read_lemmas("it", tmp_path) == []
