"""A crawl takes from a manifest what it is not given."""

import json
import logging
from collections.abc import Collection

from scrapy import Spider
from scrapy.settings import BaseSettings

from tucuxi_scrapy.crawling.manifest.format import ManifestTopic, read_manifest
from tucuxi_scrapy.crawling.startup.arguments import Arguments, FocusedArguments, TakenTopic, WrapperArguments
from tucuxi_scrapy.crawling.startup.stored_settings import is_harmless
from tucuxi_scrapy.crawling.startup.stored_setup import (
    COPIED_INPUTS,
    FOR_ONE_RUN,
    PATHS,
    as_options,
    without_defaults,
)
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.judgements import Judgement
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.web.auth.credentials import HIDDEN_VALUE
from tucuxi_scrapy.web.seeds.model import Seeds, seed_url

logger = logging.getLogger(__name__)

_OF_ITS_MAKER = ("contact", "archive_operator")
_NAME_FILES_OR_SERVERS = (*PATHS, "search")


class ManifestSetup:
    """A manifest may come from anyone, so it supplies no file, code or server besides its seeds."""

    def __init__(self, name: str) -> None:
        self._name, self._manifest = name, read_manifest(name)
        self._inputs: set[str] = set()
        self.options = ""  # that it supplied, as they would be typed

    def pass_options(
        self, spider: Spider, model: type[Arguments], settings: BaseSettings, typed: Collection[str]
    ) -> None:
        """Sets them as `-a` and `-s` do. `typed` are the settings that this run was given."""
        manifest, given = self._manifest, vars(spider)
        if manifest.profile != getattr(spider, "profile", None):
            raise InputError(f"{self._name} is of a {manifest.profile} crawl; crawl with {manifest.spider}.")
        left_out = (*given, *FOR_ONE_RUN, *COPIED_INPUTS, *_OF_ITS_MAKER)
        arguments = {
            name: value
            for name, value in without_defaults(model, manifest.arguments).items()
            if name not in left_out
        }
        if given.get("measure", manifest.arguments.get("measure")) != manifest.arguments.get("measure"):
            arguments.pop("threshold", None)  # each measure has its own scale
        for name in sorted(arguments.keys() & _NAME_FILES_OR_SERVERS):
            raise InputError(
                f"The job of {self._name} was run with {as_options('-a', {name: arguments[name]})}; "
                f"give -a {name}=…, or -a {name}= to go on without."
            )
        others = {name: value for name, value in manifest.settings.items() if name not in typed}
        harmless = {name: others.pop(name) for name in list(others) if is_harmless(name, others[name])}
        if others:
            shown = as_options(
                "-s", {name: "…" if value is None else value for name, value in others.items()}
            )
            logger.warning("The job of %s also had %s; give them too if you trust them.", self._name, shown)
        self._inputs = {name for name in COPIED_INPUTS if name in model.model_fields and name not in given}
        given.update(arguments | dict.fromkeys(self._inputs - {"seeds"}, self._name))
        settings.setdict(harmless, "cmdline")
        self.options = f"{as_options('-a', arguments)} {as_options('-s', harmless)}".strip()

    def pass_inputs(self, arguments: Arguments) -> None:
        manifest = self._manifest
        if "seeds" in self._inputs and manifest.seeds.urls:
            arguments.seed_list = self._seeds()
        if "thesaurus" in self._inputs and isinstance(arguments, FocusedArguments):
            if not (topic := manifest.topic):
                raise InputError(f"{self._name} has no topic; add -a thesaurus=….")
            judgements = [Judgement(each.url, each.relevant, None, "learned") for each in manifest.judgements]
            arguments.take_topic(TakenTopic(self._thesaurus(topic), topic.given, judgements))
        if "wrapper" in self._inputs and isinstance(arguments, WrapperArguments):
            from tucuxi_scrapy.wrappers.wrapper import Wrapper

            name = f"The wrapper in {self._name}"
            arguments.learned_wrapper = Wrapper.from_json(json.dumps(manifest.wrapper), name)

    def _seeds(self) -> Seeds:
        listed, seeds = self._manifest.seeds, Seeds()
        urls = []
        for text in listed.urls:
            if HIDDEN_VALUE in text:
                raise InputError(
                    f"{self._name} leaves out a secret of the seed {text[:200]}; add -a seeds=…."
                )
            if not (url := seed_url(text)):
                raise InputError(f"In {self._name}, the seed {text[:200]!r} is no http(s) URL; correct it.")
            urls.append(url)
        seeds.add(urls, trusted=not listed.is_foreign)
        seeds.accept, seeds.reject, seeds.is_foreign = listed.accept, listed.reject, listed.is_foreign
        return seeds

    def _thesaurus(self, topic: ManifestTopic) -> Thesaurus:
        from tucuxi_scrapy.lexicon.wordnet import load_lexicon

        known = {None, *load_lexicon().synsets.offsets.tolist()}
        if wrong := next((term for term in topic.terms if term.offset not in known), None):
            raise InputError(f"In {self._name}, WordNet 3.0 has no noun {wrong.sense}; correct that sense.")
        return topic.thesaurus()
