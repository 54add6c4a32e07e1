import argparse
import sys
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.shell import command_line
from tucuxi_scrapy.utils.terminal import counted

JOINING_ADVICE = (
    "`edges` has links as pages gave them, before redirects and scope. For links that join `nodes` exactly:"
)


class Command(base.Command):
    """Write a table of one or more jobs to a file.

    The format follows the file's extension: .jsonl, .json, .csv, .tsv, .parquet or .xml.
    The table `warc` is the pages as they were fetched, in a .warc.gz or .warc file.
    The table `documents` can be Markdown: one document in a .md file, or all of them in a folder.
    The table `texts` can be a folder too, with a Markdown file for each page.
    The tables `edges` and `nodes` can be a folder of Parquet files, for DuckDB or Spark.
    The `manifest` says how the job was made, as JSON; `crawl -a manifest=FILE` starts a new one from it.
    With --since, the table `chunks` has the chunks to add to an index and the ids to remove from it.
    """

    usage = "JOB... TABLE [-o FILE]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "default: standard output", default="-")
        parser.add_argument("--url", metavar="PAGE", help="write the document with this page, as Markdown")
        parser.add_argument(
            "--folder",
            type=Path,
            help="write documents or texts into it as Markdown; edges or nodes as Parquet",
        )
        parser.add_argument("--relevant", action="store_true", help="keep only the relevant pages")
        parser.add_argument("--distinct", action="store_true", help="keep one of each set of near-duplicates")
        parser.add_argument("--since", metavar="DATE", help="keep only what a refresh has found since then")
        parser.add_argument("--chunk-size", type=int, metavar="N", help="characters in a chunk; default 2000")
        parser.add_argument("--chunk-tokens", type=int, metavar="N", help="tokens in a chunk, instead")
        parser.add_argument(
            "--overlap", type=int, default=0, metavar="N", help="how much of that may repeat the chunk before"
        )
        parser.add_argument("--vectors", action="store_true", help="give each chunk its vector")
        parser.add_argument("--of-type", metavar="TYPE", help="flatten the `data` of a type, such as Product")
        for name in ("title", "description", "operator"):
            parser.add_argument(f"--{name}", metavar="TEXT", help=f"the {name} of a `wacz` or `warc`")
        for option, metavar, purpose in (
            ("--column", "NAME", "write only the columns so named"),
            ("--key", "FIELD", "make one row of the records that share it"),
            ("--type", "FIELD=TYPE", "read a field of records as integer, number, price or date"),
            ("--join", "FIELD=JOB", "add the record that JOB has of the page at this field's address"),
        ):
            parser.add_argument(option, action="append", default=[], metavar=metavar, help=purpose)

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.export.selection import ExportOptions, moment_of
        from tucuxi_scrapy.operations.export.writing import (
            PARTITIONED,
            check_table,
            export,
            export_document,
            export_markdown,
            export_parts,
        )

        if len(args) < 2:
            raise UsageError("name a job and a table")
        folders, table = list(map(Path, args[:-1])), args[-1]
        options = ExportOptions(
            opts.relevant,
            opts.distinct,
            opts.chunk_size,
            since=moment_of(opts.since) if opts.since else "",
            columns=tuple(opts.column),
            chunk_tokens=opts.chunk_tokens,
            overlap=opts.overlap,
            vectors=opts.vectors,
            of_type=opts.of_type,
            title=opts.title,
            description=opts.description,
            operator=opts.operator,
            key=tuple(opts.key),
            types=tuple(_pair(text, "--type FIELD=TYPE") for text in opts.type),
            joins=tuple(
                (field, Path(job)) for field, job in (_pair(t, "--join FIELD=JOB") for t in opts.join)
            ),
        )
        check_table(table, options)
        if opts.url and table != "documents":
            raise InputError("--url is for the table `documents`; leave it out.")
        if opts.folder and table not in ("documents", "texts", *PARTITIONED):
            raise InputError(
                "--folder is for the tables `documents`, `texts`, `edges` and `nodes`; leave it out."
            )
        is_markdown_folder = opts.folder and table not in PARTITIONED
        if opts.column and (
            table == "warc" or opts.url or is_markdown_folder or opts.output.suffix.lower() == ".md"
        ):
            raise InputError("--column is not for Markdown or WARC; leave it out.")
        if opts.folder and (opts.url or str(opts.output) != "-"):
            raise InputError("--folder takes the whole table; leave out --url and -o, or --folder.")
        if is_markdown_folder:
            exported = export_markdown(folders, table, opts.folder, options)
        elif opts.folder:
            exported = export_parts(folders, table, opts.folder, options)
        elif opts.url:
            exported = export_document(folders, opts.url, opts.output)
        else:
            exported = export(folders, table, opts.output, options)
        if str(output := opts.folder or opts.output) != "-":
            what = "the manifest of " * (table == "manifest") + counted(*exported)
            print(f"Wrote {what} to {output}.", file=sys.stderr)
        if table == "wacz":
            _warn_of_incomplete_pages(folders)
        if opts.folder and table in PARTITIONED:
            print(JOINING_ADVICE, command_line("graph", *folders, "--folder", "graph"), file=sys.stderr)


def _warn_of_incomplete_pages(folders: list[Path]) -> None:
    from tucuxi_scrapy.operations.views.audit import archive_summary

    if (summary := archive_summary(folders)) and summary.incomplete:
        print(summary.headline(), f"For the causes: {command_line('audit', *folders)}", file=sys.stderr)


def _pair(text: str, form: str) -> tuple[str, str]:
    field, _, value = text.partition("=")
    if not (field and value):
        raise InputError(f"Cannot read {text!r}; write it as {form}.")
    return field, value
