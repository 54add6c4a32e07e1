"""The `tucuxi` command."""

import os
import sys

from scrapy.cmdline import execute

from tucuxi_scrapy.commandline.base import check_command, exit_with, overview
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.version import __version__


def main() -> None:
    """Scrapy's command line with this project's settings, in any folder."""
    os.environ["SCRAPY_SETTINGS_MODULE"] = "tucuxi_scrapy.settings"
    words = sys.argv[1:]
    name = next((word for word in words if not word.startswith("-")), None)
    if words == ["--version"]:
        print(f"Tucuxi {__version__}")
    elif name is None or name == "help":
        print(overview())
    else:
        try:
            check_command(name)
        except InputError as error:
            exit_with(error)
        execute()
