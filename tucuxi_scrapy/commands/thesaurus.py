import argparse

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base


class Command(base.Command):
    """Check a thesaurus: the sense of each term, its alternatives, and any problems.

    Words after the thesaurus show only the terms that contain them.
    """

    usage = "THESAURUS [WORD...] [-a measure=NAME] [-o FILE]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "write it with every sense pinned")
        base.add_arguments(parser, "measure; with cohesion, the senses are chosen without the model")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.crawling.startup.arguments import ScoringArguments
        from tucuxi_scrapy.operations.thesauri import check_thesaurus
        from tucuxi_scrapy.thesaurus.printing import print_check, write_thesaurus

        if not args:
            raise UsageError("name a thesaurus")
        arguments = ScoringArguments.check(dict(opts.arguments) | {"thesaurus": args[0]}, self.settings)
        check = check_thesaurus(args[0], with_model=arguments.uses_model)
        if opts.output:
            write_thesaurus(check.thesaurus, opts.output)
        else:
            print_check(check, " ".join(args[1:]))
