"""What a new user sees first."""

import sys

import pytest

from tucuxi_scrapy import __version__, cli
from tucuxi_scrapy.utils.terminal import counted


@pytest.fixture
def typed(monkeypatch, capsys):
    def typed(*words):
        monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "")  # so that it is put back afterwards
        monkeypatch.setattr(sys, "argv", ["tucuxi", *words])
        cli.main()
        return capsys.readouterr().out

    return typed


@pytest.mark.parametrize("words", [[], ["-h"], ["--help"], ["help"]])
def test_with_no_command_it_lists_them(typed, words):
    said = typed(*words)
    assert "Usage: tucuxi COMMAND" in said
    assert "Run a crawl, or resume its job\n" in said


def test_the_version_is_its_own(typed):
    assert typed("--version") == f"Tucuxi {__version__}\n"


def test_a_mistyped_command_gets_the_nearest(tucuxi):
    assert tucuxi.refusal("exprot", "job") == "There is no command 'exprot'; use export."


def test_a_commands_help_keeps_its_examples_whole(tucuxi):
    said = tucuxi.run("crawl", "-h").stdout
    assert "\n  tucuxi crawl wrapper -a seeds=URL -a wrapper=FILE\n" in said
    assert "scrapy crawl" not in said


def test_one_of_a_thing_is_singular():
    assert [counted(number, "page") for number in (0, 1, 1200)] == ["0 pages", "1 page", "1,200 pages"]


def test_a_question_without_quotes_is_told_so(tucuxi):
    assert "put that in quotes" in tucuxi.refusal("passages", "job", "what", "herons", "eat")


def test_letters_that_the_terminal_lacks_stop_nothing(tucuxi):
    page = '<meta charset="utf-8"><title>Le héron</title><p>A heron is a bird.</p>'
    (tucuxi.folder / "page.html").write_text(page, "utf-8")
    tucuxi.env["PYTHONIOENCODING"] = "ascii"
    assert "Le h?ron" in tucuxi.run("explain", "bird,nest", "page.html").stdout
