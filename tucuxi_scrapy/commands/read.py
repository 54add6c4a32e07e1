import argparse
import io
import re
import sys

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.processes import reduce_garbage_collection
from tucuxi_scrapy.utils.terminal import printable

_without_controls = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]").sub  # which a terminal would obey


class Command(base.Command):
    """Print the main text of pages or files as Markdown, and leave no job.

    It reads HTML, PDF, Word and text. With several sources, a comment above each text gives its URL.
    """

    usage = "URL|FILE..."

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        reduce_garbage_collection()  # before the imports, which are most of the work
        from tucuxi_scrapy.operations.read import read_each

        if not args:
            raise UsageError("name a URL or a file")
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        gap = ""
        for _, page in read_each(args, self.settings):
            if isinstance(page, TucuxiError):
                print(printable(str(page)), file=sys.stderr)
                self.exitcode = max(self.exitcode, page.exit_status)
            else:
                label = f"<!-- {page.url} -->\n\n" if args[1:] else ""
                print(_without_controls("", gap + label + page.markdown), flush=True)
                gap = "\n"
