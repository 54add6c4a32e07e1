"""Shows and saves thesauri for the commands."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.output import STANDARD_OUTPUT, replacing
from tucuxi_scrapy.thesaurus.checking import Sense, ThesaurusCheck
from tucuxi_scrapy.thesaurus.formats.writing import format_thesaurus
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.thesaurus.senses.pins import NEW, with_pin
from tucuxi_scrapy.thesaurus.summary import statement_lines
from tucuxi_scrapy.utils.terminal import counted, printable

MAX_SHOWN = 60
SAMPLE = 15


def write_thesaurus(thesaurus: Thesaurus, path: Path) -> None:
    if path.suffix.lower() not in ("", ".txt", ".thesaurus"):
        raise InputError(f"A thesaurus is written as text, not as {path.suffix}; name a .txt file.")
    with replacing(path) as file:
        file.write(format_thesaurus(thesaurus).encode())
    if path not in STANDARD_OUTPUT:
        print(f"Wrote {counted(len(thesaurus.concepts), 'term')} to {path}.", file=sys.stderr)


def print_check(check: ThesaurusCheck, wanted: str) -> None:
    for line in _lines(check, wanted):
        print(printable(line))


def _lines(check: ThesaurusCheck, wanted: str) -> Iterator[str]:
    concepts, numbers = check.thesaurus.concepts, check.find(wanted)
    if not numbers:
        raise InputError(f"No term contains {wanted!r}; to check several terms, put commas between them.")
    shown = numbers
    if len(numbers) > MAX_SHOWN:
        exact = [number for number in numbers if concepts[number].term.lower() == wanted.lower()]
        shown = sorted({*exact, *numbers[:: len(numbers) // SAMPLE][:SAMPLE]})
    if statements := list(statement_lines(check.thesaurus, MAX_SHOWN)):
        yield from (*statements, "")
    for number in shown:
        yield from _term_lines(check, number)
    lacking = sum(concept.offset is None for concept in concepts)
    yield f"Terms: {len(concepts):,}. Tied to a sense: {len(concepts) - lacking:,}. As written: {lacking:,}."
    yield "* marks the chosen sense. To pin another, write it in place of the term."
    yield f"If no sense is yours, write {with_pin('TERM', NEW)}, and the term matches as written."
    if shown is not numbers:
        yield f"These are {len(shown)} of {len(numbers):,}. Add a word to see its terms, or -o FILE for all."
    for problem in check.problems[:SAMPLE]:
        yield f"Problem: {problem}"
    if len(check.problems) > SAMPLE:
        yield f"There are {len(check.problems) - SAMPLE:,} more problems."


def _term_lines(check: ThesaurusCheck, number: int) -> Iterator[str]:
    term = check.term(number)
    concept = term.concept
    notes = ["excluded"] * concept.excluded + [f"weight {concept.weight:g}"] * (concept.weight != 1)
    for tag, names in (
        ("SYN", [label.text for label in concept.labels if label.text != concept.term.lower()]),
        ("BT", [check.thesaurus.concepts[other].term for other in concept.broader]),
        ("RT", [check.thesaurus.concepts[other].term for other in concept.related]),
    ):
        if names:
            notes.append(f"{tag} {textwrap.shorten(', '.join(names), 60, placeholder='…')}")
    yield f"{concept.term}  [{'; '.join(notes)}]" if notes else concept.term
    if term.sense:
        yield _sense_line("*", term.sense)
    elif term.alternatives:
        yield "  * None of WordNet's senses is taken, so it matches as written."
    else:
        near = f" Did you mean {' or '.join(term.spellings)}?" if term.spellings else ""
        yield f"  * Not in WordNet, so it matches as written.{near}"
    for sense in term.alternatives:
        yield _sense_line(" ", sense)
    yield ""


def _sense_line(mark: str, sense: Sense) -> str:
    line = f"  {mark} {sense.pinned}  {sense.kind}: {sense.gloss}"
    width = shutil.get_terminal_size((160, 0)).columns
    return line if len(line) <= width else f"{line[: width - 1]}…"
