import argparse
import sys
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.terminal import counted


class Command(base.Command):
    """Write a table of one or more jobs to a file.

    The format follows the file's extension: .jsonl, .json, .csv, .tsv, .parquet or .xml.
    The table `warc` is the pages as they were fetched, in a .warc.gz or .warc file.
    The table `documents` can be Markdown: one document in a .md file, or all of them in a folder.
    """

    def syntax(self) -> str:
        return "JOB... TABLE [-o FILE]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-o", "-O", "--output", type=Path, default="-", metavar="FILE", help="default: standard output"
        )
        parser.add_argument("--url", metavar="PAGE", help="write the document with this page, as Markdown")
        parser.add_argument("--folder", type=Path, help="write every document into it, as Markdown")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.job.reader import Jobs
        from tucuxi_scrapy.operations.tables import TABLES
        from tucuxi_scrapy.tables.writers import write_rows, writer_for

        if len(args) < 2:
            raise UsageError("name a job and a table")
        *folders, name = args
        if name not in TABLES and name != "warc":
            raise InputError(f"There is no table {name!r}; use one of {', '.join(TABLES)}, warc.")
        if name != "documents" and (opts.url or opts.folder):
            raise InputError("--url and --folder are for the table `documents`; leave them out.")
        if opts.folder and (opts.url or str(opts.output) != "-"):
            raise InputError("--folder takes every document; leave out --url and -o, or --folder.")
        with Jobs(map(Path, folders)) as jobs:
            if name == "documents" and (opts.url or opts.folder or opts.output.suffix.lower() == ".md"):
                from tucuxi_scrapy.documents import markdown

                if opts.folder:
                    written = counted(markdown.write_all(jobs, opts.folder), "document")
                else:
                    written = counted(markdown.write_one(jobs, opts.url, opts.output), "page")
            elif name == "warc":
                from tucuxi_scrapy.operations.warc import write_warc

                written = counted(write_warc(jobs, opts.output), "page")
            else:
                writer_for(opts.output)  # refuses an unknown format before a table is worked out
                table = TABLES[name](jobs)
                written = counted(write_rows(table.rows, opts.output, table.columns), "row")
        if str(output := opts.folder or opts.output) != "-":
            print(f"Wrote {written} to {output}.", file=sys.stderr)
