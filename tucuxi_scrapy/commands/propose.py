import argparse

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base


class Command(base.Command):
    """Propose a thesaurus from a few example pages."""

    usage = "URL|FILE... [-o FILE]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "default: standard output", default="-")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.thesauri import propose_thesaurus
        from tucuxi_scrapy.thesaurus.printing import write_thesaurus

        if not args:
            raise UsageError("name a few pages on the subject")
        write_thesaurus(propose_thesaurus(args, self.settings), opts.output)
