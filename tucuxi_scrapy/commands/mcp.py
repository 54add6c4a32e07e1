import argparse
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base


class Command(base.Command):
    """Serve a language model's client, by the Model Context Protocol on standard input and output.

    It keeps to FOLDER, by default the current one. Settings given with -s apply to all that it fetches.
    """

    usage = "[FOLDER] [--allow-private]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--allow-private", action="store_true", help="let the model name loopback and private addresses"
        )

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.console.workspace import Workspace
        from tucuxi_scrapy.mcp_server.confinement import Confinement
        from tucuxi_scrapy.mcp_server.server import make_server

        if len(args) > 1:
            raise UsageError("name one folder")
        workspace = Workspace(Path(*args).expanduser())  # a client starts it with no shell
        make_server(Confinement(workspace, opts.allow_private, opts.set)).run()
