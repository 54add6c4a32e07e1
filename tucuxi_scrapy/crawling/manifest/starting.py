"""A crawl takes from a manifest what it is not given."""

import json
import logging
from collections.abc import Collection
from typing import Any

from scrapy import Spider

from tucuxi_scrapy.crawling.manifest.format import ManifestTopic, read_manifest
from tucuxi_scrapy.crawling.startup.arguments import Arguments, FocusedArguments, TakenTopic, WrapperArguments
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
from tucuxi_scrapy.web.urls.hosts import is_internal_host
from tucuxi_scrapy.web.urls.normalising import host_of

logger = logging.getLogger(__name__)

_OF_ITS_MAKER = ("contact", "archive_operator", "learned")  # the judgements come with the manifest
_NAME_FILES_OR_SERVERS = (*PATHS, "search")


class ManifestSetup:
    """A manifest may come from anyone, so it supplies no setting, file or server, and only public seeds."""

    def __init__(self, name: str) -> None:
        self._name, self._manifest = name, read_manifest(name)
        self._inputs: set[str] = set()
        self.options = ""  # that it supplied, as they would be typed

    def pass_arguments(self, spider: Spider, model: type[Arguments]) -> None:
        """Sets them as `-a` does."""
        manifest, given = self._manifest, vars(spider)
        if manifest.profile != getattr(spider, "profile", None):
            raise InputError(f"{self._name} is of a {manifest.profile} crawl; crawl with {manifest.spider}.")
        left_out = (*given, *FOR_ONE_RUN, *COPIED_INPUTS, *_OF_ITS_MAKER)
        if unknown := manifest.arguments.keys() - model.model_fields.keys():
            raise InputError(f"In {self._name}, there is no argument {min(unknown)[:80]!r}; correct it.")
        arguments = {
            name: value
            for name, value in without_defaults(model, manifest.arguments).items()
            if name not in left_out
        }
        if given.get("measure", manifest.arguments.get("measure")) != manifest.arguments.get("measure"):
            arguments.pop("threshold", None)  # each measure has its own scale
        self._require_own(arguments, given)
        if manifest.signed_in and not any(map(given.get, ("seeds", "cookies_file", "headers_file"))):
            logger.warning("The job of %s was signed in; without a login, pages may differ.", self._name)
        self._inputs = {name for name in COPIED_INPUTS if name in model.model_fields and name not in given}
        given.update(arguments | dict.fromkeys(self._inputs - {"seeds"}, self._name))
        self.options = as_options("-a", arguments)

    def _require_own(self, arguments: dict[str, Any], given: Collection[str]) -> None:
        """Names at once all that the user must give in place of the manifest's."""
        imports = [run.arguments.get("warc") for run in self._manifest.runs if run.kind == "import"]
        needed = {"warc": imports[-1]} if imports and "warc" not in given and "seeds" not in given else {}
        needed |= {
            name: value
            for name, value in arguments.items()
            if name in _NAME_FILES_OR_SERVERS or HIDDEN_VALUE in str(value)
        }
        if needed:
            own = " ".join(f"-a {name}=…" for name in needed)
            raise InputError(
                f"The job of {self._name} was run with {as_options('-a', needed)}; "
                f"in a terminal, give {own}, or an empty value to go on without."
            )

    def warn_of_settings(self, typed: Collection[str]) -> None:
        """Of those that the manifest has and this run was not given."""
        settings = self._manifest.settings
        if others := {
            name: "…" if settings[name] is None else settings[name] for name in settings if name not in typed
        }:
            shown = as_options("-s", others)
            logger.warning("The job of %s also had %s; give them too if you trust them.", self._name, shown)

    def pass_inputs(self, arguments: Arguments) -> None:
        manifest = self._manifest
        if "seeds" in self._inputs and manifest.seeds.urls:
            arguments.seed_list = self._seeds()
        if "thesaurus" in self._inputs and isinstance(arguments, FocusedArguments):
            if not (topic := manifest.topic):
                raise InputError(f"{self._name} has no topic; add -a thesaurus=….")
            judgements = [  # a sample's answers taught the first job nothing either
                Judgement(each.url, each.relevant, None, "sample" if each.origin == "sample" else "learned")
                for each in manifest.judgements
            ]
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
            if is_internal_host(host_of(url)):
                rules = ", with the manifest's rules" if listed.accept or listed.reject else ""
                raise InputError(
                    f"In {self._name}, the seed {url[:200]} is a private address; "
                    f"if it is yours, give the seeds yourself as -a seeds=…{rules}."
                )
            urls.append(url)
        seeds.add(urls, trusted=False)
        seeds.accept, seeds.reject, seeds.is_foreign = listed.accept, listed.reject, True
        return seeds

    def _thesaurus(self, topic: ManifestTopic) -> Thesaurus:
        from tucuxi_scrapy.lexicon.wordnet import load_lexicon

        known = {None, *load_lexicon().synsets.offsets.tolist()}
        if wrong := next((term for term in topic.terms if term.offset not in known), None):
            raise InputError(f"In {self._name}, WordNet 3.0 has no noun {wrong.sense}; correct that sense.")
        return topic.thesaurus()
