import argparse
import shutil
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.terminal import counted, printable

if TYPE_CHECKING:
    from tucuxi_scrapy.passages.query import Query
    from tucuxi_scrapy.passages.search import Passage


class Command(base.Command):
    """Find the passages of one or more jobs that answer a question.

    With --description, the question is a topic's title. The first search of a job builds its index.
    """

    usage = 'JOB... ("a question" | --queries FILE | --thesaurus THESAURUS) [--top N] [-o FILE]'

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        instead = parser.add_mutually_exclusive_group().add_argument
        instead("--description", metavar="TEXT", help="more about the topic")
        instead("--queries", type=Path, metavar="FILE", help="one query a line")
        instead("--thesaurus", help="a sentence, terms separated by commas, example pages, or a file")
        add("--source", action="append", default=[], metavar="FILE_OR_URL", help="a known source; repeatable")
        add(
            "--source-weight",
            type=float,
            metavar="W",
            help="of their words; the query's have 1 (default: 0.3)",
        )
        add("--words-only", action="store_true", help="do not search by meaning; needs no model")
        add("--top", type=int, default=10, metavar="N", help="passages for each query (default: 10)")
        base.add_output(parser, "write a table, as `export` does")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.passages import find_passages, passages_table
        from tucuxi_scrapy.passages.query import SOURCE_WEIGHT
        from tucuxi_scrapy.tables.writers import write_rows, writer_for

        if opts.output:
            writer_for(opts.output)  # refuses an unknown format before an index is built
        folders, queries = _jobs_and_queries(args, opts)
        weight = SOURCE_WEIGHT if opts.source_weight is None else opts.source_weight
        answers = find_passages(
            map(Path, folders),
            queries,
            self.settings,
            top=opts.top,
            sources=opts.source,
            source_weight=weight,
            words_only=opts.words_only,
        )
        if opts.output:
            columns, rows = passages_table(answers)
            count = write_rows(rows, opts.output, columns)
            if str(opts.output) != "-":
                print(f"Wrote {counted(count, 'row')} to {opts.output}.", file=sys.stderr)
        else:
            for query, hits in answers.items():
                print(*map(printable, _lines(query, hits)), sep="\n")


def _jobs_and_queries(args: list[str], opts: argparse.Namespace) -> tuple[list[str], dict[str, "Query"]]:
    from tucuxi_scrapy.passages.query import concepts, question, read_queries, topic

    if len(args) < (2 if opts.queries is None and opts.thesaurus is None else 1):
        raise UsageError("name a job, and give a question, --queries or --thesaurus")
    if opts.queries is not None:
        return args, {line: question(line) for line in read_queries(opts.queries)}
    if opts.thesaurus is not None:
        from tucuxi_scrapy.thesaurus.reading import read_thesaurus

        return args, {opts.thesaurus: concepts(read_thesaurus(opts.thesaurus))}
    *folders, text = args
    if " " not in text and len(folders) > 1 and not Path(folders[-1]).exists():
        raise InputError(f"There is no job {folders[-1]}; if it is part of the question, put that in quotes.")
    return folders, {text: topic(text, opts.description) if opts.description else question(text)}


def _lines(query: str, passages: list["Passage"]) -> Iterator[str]:
    width = max(min(shutil.get_terminal_size().columns, 110), 20)
    yield f"Passages for: {query}" if passages else f"No passage matches: {query}"
    yield ""
    for rank, passage in enumerate(passages, 1):
        yield f"{rank}. {passage.heading or passage.url}  ({passage.score:.2f})"
        if above := passage.headings[:-1]:
            yield f"   under {' > '.join(above)}"
        yield f"   {passage.link}"
        if passage.document != passage.url:
            yield f"   in {passage.document_title or 'the document at'} {passage.document}"
        if others := passage.urls[1:]:
            yield f"   the same or nearly at {others[0]}" + (
                f" and {len(others) - 1:,} more" if others[1:] else ""
            )
        for line in passage.text.splitlines():
            yield from textwrap.wrap(line, width, initial_indent="   ", subsequent_indent="   ") or [""]
        yield ""
