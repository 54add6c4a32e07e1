import argparse
import secrets
import socket
import sys
from pathlib import Path

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import InputError


class Command(base.Command):
    """Open the console, for a browser on this machine.

    It reads and writes only inside FOLDER, by default the current one. Crawls go on when it is closed.
    """

    usage = "[FOLDER] [--port N]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--port", type=int, default=0, metavar="N", help="default: a free one")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        import uvicorn

        from tucuxi_scrapy.console.app import make_app
        from tucuxi_scrapy.console.workspace import Workspace

        if len(args) > 1:
            raise UsageError("name one folder")
        workspace, token = Workspace(Path(*args)), secrets.token_hex(16)
        try:
            listener = socket.create_server(("127.0.0.1", opts.port))
        except (OSError, OverflowError) as error:
            raise InputError(f"Cannot listen on port {opts.port} ({error}); choose another.") from None
        port = listener.getsockname()[1]
        app = make_app(workspace, token, port)
        print(f"The console for {workspace.root} is at http://127.0.0.1:{port}/{token}/", flush=True)
        options = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2
        )
        # A view waits this long after each row that it reads, while another thread works something out.
        sys.setswitchinterval(0.0001)
        uvicorn.Server(options).run([listener])
