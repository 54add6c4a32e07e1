import argparse
import sys
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import InputError


class Command(base.Command):
    """Derive a thesaurus, and a model, from the schemas of sources.

    A source is a model, a wrapper, a file of SQL with CREATE TABLE statements, or a SQLite database.
    """

    usage = "SOURCE... [-o FILE] [--model FILE]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "default: standard output", default="-")
        parser.add_argument("--model", type=Path, metavar="FILE", help="propose global classes in a new file")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.derive import derive
        from tucuxi_scrapy.tables.output import replacing
        from tucuxi_scrapy.thesaurus.printing import write_thesaurus

        if not args:
            raise UsageError("name a model, a wrapper, a file of SQL or a SQLite database")
        sources = [Path(arg) for arg in args]
        if opts.output.resolve() in {path.resolve() for path in [*sources, opts.model] if path}:
            raise InputError(f"{opts.output} is named twice; give the thesaurus a file of its own.")
        if opts.model and opts.model.is_file():
            raise InputError(f"{opts.model} exists and may hold your edits; remove it, or name a new file.")
        thesaurus, model = derive(sources, opts.model and opts.model.parent)
        write_thesaurus(thesaurus, opts.output)
        if model is not None:
            with replacing(opts.model) as file:
                file.write(model.encode())
            print(f"Wrote the proposed model to {opts.model}.", file=sys.stderr)
