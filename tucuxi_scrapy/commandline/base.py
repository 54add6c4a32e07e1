"""What the commands share, and what `tucuxi` says when it is given none, or one that it lacks."""

import argparse
import inspect
import io
import os
import sqlite3
import sys
from abc import abstractmethod
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, NoReturn

from scrapy.commands import ScrapyCommand, ScrapyHelpFormatter
from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.utils.terminal import printable

OWN, SCRAPYS = "tucuxi_scrapy.commands", "scrapy.commands"


class _HelpFormatter(ScrapyHelpFormatter, argparse.RawDescriptionHelpFormatter):
    """Keeps the lines of a command's docstring."""


class Command(ScrapyCommand):
    """A command whose docstring is its help, and whose failures are one sentence.

    Scrapy imports every command to run one, so a command imports heavy modules where it uses them.
    """

    requires_crawler_process = False
    settings: Settings
    usage: str  # after its name

    def syntax(self) -> str:
        return self.usage

    def short_desc(self) -> str:
        return self.long_desc().partition("\n")[0].removesuffix(".")

    def long_desc(self) -> str:
        return inspect.cleandoc(self.__doc__ or "")

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.formatter_class = _HelpFormatter
        usage = parser.usage = (parser.usage or "").replace("scrapy", "tucuxi", 1)

        def usage_error(message: str) -> NoReturn:
            exit_with(InputError(f"{message[:1].upper()}{message[1:].rstrip('.')}; the usage is: {usage}"))

        parser.error = usage_error  # type: ignore[method-assign]

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            super().process_options(args, opts)
        except UsageError as error:
            exit_with(InputError(str(error)))

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if "--" in args:  # what follows is no option, however it begins
            args.remove("--")
        elif unknown := [word for word in args if word.startswith("-") and " " not in word]:
            raise UsageError(f"there is no option {unknown[0]}")
        if isinstance(sys.stdout, io.TextIOWrapper):  # a page may have letters that the terminal lacks
            sys.stdout.reconfigure(errors="replace")
        try:
            self.perform(args, opts)
        except TucuxiError as error:
            exit_with(error)
        except sqlite3.DatabaseError as error:
            exit_with(
                TucuxiError(f"The job's database cannot be used ({error}); check the disk that holds it.")
            )
        except BrokenPipeError:  # a reader such as `head` has closed the pipe
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt:
            sys.exit(130)

    @abstractmethod
    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        """Raises UsageError for words that do not fit `syntax`, and TucuxiError for other failures."""


def add_output(parser: argparse.ArgumentParser, meaning: str, **options: Any) -> None:
    parser.add_argument("-o", "-O", "--output", type=Path, metavar="FILE", help=meaning, **options)


def add_arguments(parser: argparse.ArgumentParser, about: str) -> None:
    """`-a NAME=VALUE`, as a crawl takes it. The pairs are in `opts.arguments`."""

    def pair(text: str) -> list[str]:
        if "=" not in text:
            raise argparse.ArgumentTypeError("write it as NAME=VALUE")
        return text.split("=", 1)

    parser.add_argument(
        "-a", dest="arguments", action="append", default=[], type=pair, metavar="NAME=VALUE", help=about
    )


def exit_with(error: TucuxiError) -> NoReturn:
    print(printable(str(error)), file=sys.stderr)
    sys.exit(error.exit_status)


def commands_in(package: str) -> list[str]:
    return [module.name for module in iter_modules(import_module(package).__path__)]


def own_commands() -> list[str]:
    return [name for name in commands_in(OWN) if not name.startswith("_")]


def overview() -> str:
    own = own_commands()
    lines = [
        "Tucuxi crawls for a topic, a whole domain, or a site's records.",
        "",
        "Usage: tucuxi COMMAND [ARGUMENTS]",
        "",
        *(f"  {name:<11}{import_module(f'{OWN}.{name}').Command().short_desc()}" for name in own),
        "",
        f"From Scrapy: {', '.join(name for name in commands_in(SCRAPYS) if name not in own)}.",
        "`tucuxi COMMAND -h` describes one. To begin: tucuxi crawl -h",
    ]
    return "\n".join(lines)


def check_command(name: str) -> None:
    if name not in commands_in(OWN) + commands_in(SCRAPYS):
        close = get_close_matches(name.lower(), own_commands(), 1)
        advice = f"use {close[0]}" if close else "run `tucuxi` alone to list them"
        raise InputError(f"There is no command {name!r}; {advice}.")
