import argparse
import shlex
import sys

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.utils.terminal import counted


class Command(base.Command):
    """Open a browser to sign in to a site, and save its cookies.

    Sign in, and close the window. Then give the file to a crawl as -a cookies_file=FILE.
    """

    usage = "URL -o FILE"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "the cookies", required=True)

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.signin import sign_in

        if len(args) != 1:
            raise UsageError("name the URL of one site")
        if sys.stderr.isatty():
            print("Sign in in the browser's window, and then close it.", file=sys.stderr)
        count = sign_in(args[0], opts.output, self.settings["TUCUXI_BROWSER"])
        name = shlex.quote(str(opts.output))
        print(f"Saved {counted(count, 'cookie')}. To crawl signed in, add -a cookies_file={name}")
