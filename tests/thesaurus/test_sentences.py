"""The terms of a sentence, and the jobs that read it in another way."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.thesaurus.formats.writing import format_thesaurus
from tucuxi_scrapy.thesaurus.model import Concept, Label, Thesaurus
from tucuxi_scrapy.thesaurus.reading import parse_thesaurus, read_again, read_thesaurus


def weights(sentence, model=None):
    return {c.term: c.weight for c in parse_thesaurus(f"description: {sentence}", model).concepts}


@pytest.mark.parametrize(
    ("sentence", "terms"),
    [
        (
            "How to configure TLS certificates and HTTPS security in an HTTP client",
            "TLS, certificate, TLS certificate, HTTPS, security, HTTPS security, HTTP, client, HTTP client",
        ),
        ("How to set up DNS and use TCP/IP", "DNS, TCP, IP"),
        ("How to configure Nginx", "configuration, Nginx"),
        ("How to use Nginx", "Nginx"),
        ("Replicating a database", "replication, database"),
        ("How birds nest and migrate", "bird, nest, migration"),
        ("How owls hunt mice and sleep", "owl, hunting, mouse, sleep"),
        ("Searching the full text", "search, full text, text"),
        ("How to synchronise concurrent code", "synchronisation, concurrence, code, concurrent code"),
        ("Calling functions recursively", "function, recursive"),
        ("How to bake bread quickly and easily, usually", "baking, bread"),
        ("Anonymous voting", "anonymous, voting, anonymous voting"),
        ("Machine learning", "machine, learning, machine learning"),
        ("Backing up files", "backup, file"),
        ("House prices and memory leaks", "house, price, house price, memory, leak, memory leak"),
        ("I/O with Node.js and C++", "I/O, Node.js, C++"),
        ("Please find me news about the Earth's oceans", "Earth, ocean"),
        ("Ducks and geese, but not recipes or sauces", "duck, goose"),
        ("Why engines don't start", "engine"),
        ("HOW BIRDS MIGRATE", "bird, migration"),
        ("How Birds Migrate Across Oceans", "bird, migration, ocean"),
    ],
)
def test_the_terms_of_a_sentence(sentence, terms):
    assert set(weights(sentence)) == set(terms.split(", "))


@pytest.mark.parametrize(
    ("sentence", "subject"),
    [
        ("Networking in the Linux kernel", "networking"),
        ("Replication for a database server", "replication"),
        ("Recipes for cakes", "cake"),
        ("Wie die Netzwerke im Kernel funktionieren", "Netzwerke"),
    ],
)
def test_the_subject_outweighs_all_else_together(sentence, subject):
    found = weights(sentence)
    assert found.pop(subject) >= sum(found.values()) > 0


def test_a_verb_is_found_as_it_was_written():
    (concept,) = parse_thesaurus("description: How to replicate").concepts
    assert (concept.term, concept.labels) == ("replication", (Label("replicate"),))


def test_the_model_knows_a_request_in_any_language():
    assert set(weights("Berichte über Vögel und ihre Nester.", load_model())) == {"Vögel", "Nester"}


WORDS = (
    "how to the in of and not , . ( ' - / 's 3 TLS Paris C++ İ ß 鳥 birds nest set up migrating re-used big"
)


@settings(max_examples=60)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=12))
def test_any_sentence_gives_a_thesaurus_that_reads_back(words):
    thesaurus = parse_thesaurus(f"description: Owls. {' '.join(words)}")
    assert parse_thesaurus(format_thesaurus(thesaurus)) == thesaurus


SENTENCE = "How to configure TLS certificates"
OLD_TERMS = (Concept("certificate", 6471345), Concept("configure tls", None, weight=0.8))


@pytest.mark.parametrize(
    ("source", "holds"),
    [
        (SENTENCE, True),
        (f"description: {SENTENCE}\n", True),
        (f"{SENTENCE} today", False),
        (f"description: {SENTENCE}\n-recipe", False),
        (f"description: {SENTENCE}\ncertificate", False),
    ],
)
def test_a_job_keeps_the_terms_that_it_took_from_its_sentence(source, holds):
    stored = Thesaurus(OLD_TERMS, SENTENCE)
    assert (read_again(source, None, stored.to_json()) == stored) == holds


def test_a_list_that_was_deleted_is_missed():
    stored = parse_thesaurus(f"description: {SENTENCE}\nhandshake, cipher")
    assert read_again(SENTENCE, None, stored.to_json()) != stored


@pytest.mark.parametrize(
    ("source", "holds"),
    [
        ("crane, heron", True),
        ("Heron; crane#3", True),
        ("crane#5, heron", False),
        ("crane (bird), heron", False),
        ("crane (constellation), heron", True),
        ("crane^2, heron", False),
        ("-crane, heron", False),
        ("crane, heron, owl", False),
        ("crane\n  BT heron", False),
    ],
)
def test_a_job_keeps_the_senses_that_it_chose(source, holds):
    (constellation,), (crane, heron) = (read_thesaurus(s).concepts for s in ("crane#3", "crane, heron"))
    stored = Thesaurus((replace(crane, offset=constellation.offset), heron))
    assert (read_again(source, None, stored.to_json()) == stored) == holds
