import argparse
from pathlib import Path

from scrapy.commands import genspider
from scrapy.utils.conf import closest_scrapy_cfg

import tucuxi_scrapy


class Command(genspider.Command):
    """Scrapy's command, with a template for each profile."""

    def short_desc(self) -> str:
        return "Write a spider for one site, from a profile's template"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.set_defaults(template="plain")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        project = closest_scrapy_cfg()
        if project and Path(project).parent == Path(tucuxi_scrapy.__file__).parent.parent:
            self.settings.set("NEWSPIDER_MODULE", "tucuxi_scrapy.spiders.sites", "command")
        super().run(args, opts)  # outside a checkout, it writes into the current folder

    @property
    def templates_dir(self) -> str:
        return str(Path(tucuxi_scrapy.__file__).with_name("templates"))
