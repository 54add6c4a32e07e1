"""What `tucuxi` says when it is given no command, or one that it lacks."""

from difflib import get_close_matches
from importlib import import_module
from pkgutil import iter_modules

from tucuxi_scrapy.errors import InputError

OWN, SCRAPYS = "tucuxi_scrapy.commands", "scrapy.commands"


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
