from pathlib import Path

from tucuxi_scrapy.thesaurus.checking import ThesaurusCheck
from tucuxi_scrapy.thesaurus.reading import read_thesaurus, topic_in

SPECIES = Path(__file__).parents[2] / "examples" / "web" / "birds" / "species"


def check(text):
    with topic_in(text) as topic:
        return ThesaurusCheck(topic)


def test_each_alternative_pins_its_sense():
    crane = check("crane, heron").term(0)
    assert (crane.sense.pinned, len(crane.alternatives)) == ("crane#5", 4)
    for sense in crane.alternatives:
        assert check(f"{sense.pinned}, heron").term(0).sense == sense


def test_problems_and_spellings():
    found = check("albatros, car, automobile, jaguar (software)\nowl\n  BT bird\n  NT bird")
    assert found.term(0).spellings[0] == "albatross"
    for problem, words in zip(found.problems, ["fits 'software'", "same sense", "broader than"], strict=True):
        assert words in problem


def test_an_adjective_is_no_misspelling():
    assert check("recursive, function").term(0).spellings == []


def test_a_proposal_is_written_and_can_be_checked(tucuxi, tmp_path):
    path = tmp_path / "birds.txt"
    tucuxi.run("propose", *map(str, sorted(SPECIES.glob("*.html"))), "-o", str(path))
    terms = [concept.term for concept in read_thesaurus(str(path)).concepts]
    assert (len(terms), "bird" in terms) == (12, True)
    shown = tucuxi.run("thesaurus", str(path), "bird").stdout
    assert "* bird#1" in shown
    assert "write TERM (new)" in shown
