"""A job holds its whole set-up, and a later run takes from it what it is not given."""

import json
import os
import shlex
from collections.abc import Collection
from glob import glob
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from scrapy import Spider
from scrapy.settings import BaseSettings

from tucuxi_scrapy.crawling.startup.arguments import Arguments, FocusedArguments, WrapperArguments
from tucuxi_scrapy.crawling.startup.stored_settings import (
    given_settings,
    is_harmless,
    may_be_stored,
    signature,
)
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.utils.terminal import printable
from tucuxi_scrapy.web.auth.credentials import HIDDEN
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.urls.prefixes import Prefix

FROM_ELSEWHERE = "was moved, or made by another user or an earlier version"
IMPORTED_FACT = "imported"  # the job was made from WARC files
FOR_ONE_RUN = ("job", "manifest", "refresh", "max_time")
COPIED_INPUTS = ("seeds", "thesaurus", "wrapper")  # the job holds what they named
SECRET_FILES = ("seeds", "cookies_file", "headers_file", "TUCUXI_COOKIES_FILE", "TUCUXI_HEADERS_FILE")
PATHS = (
    *SECRET_FILES,
    "warc",
    "learned",
    "manifest",
    "FILES_STORE",
    "IMAGES_STORE",
    "TUCUXI_BROWSER",
    "TUCUXI_THESAURUS",
)
# To give one of a pair replaces both.
SETTING_OF = {
    name: f"TUCUXI_{name.upper()}" for name in ("cookies_file", "headers_file", "render", "thesaurus")
}


class Run(BaseModel):
    """The job's fact "run". The values of the arguments are in its fact "arguments"."""

    spider: str
    arguments: list[str] | None = None  # that were given or inherited. Releases up to 0.2.0 did not say
    settings: list[str] = []
    values: dict[str, Any] = {}  # of those settings that can be no secrets
    has_logins: bool = False  # in its seeds
    started_in: str = ""  # from the job's folder
    signature: str = ""

    def signature_in(self, folder: Path, arguments: object) -> str:
        return signature([str(folder.resolve()), arguments, self.model_dump(exclude={"signature"})])


def store_setup(job: JobWriter, spider: Spider, arguments: Arguments, settings: BaseSettings) -> None:
    values = arguments.stored_values()
    values["seeds"] = values["seeds"] or job.fact("arguments", {}).get("seeds")
    own = [name for name in getattr(spider, "_argument_names", ()) if name[0] != "_"]
    given = {name: value for name, value in given_settings(settings).items() if value != ""}
    run = Run(
        spider=spider.name,
        arguments=[name for name, value in vars(spider).items() if name in (*values, *own) and value != ""],
        settings=list(given),
        values={name: value for name, value in given.items() if may_be_stored(name, value)},
        has_logins=bool(arguments.seed_list.credentials),
        started_in=_relative(Path.cwd(), job.folder),
    )
    run.signature = run.signature_in(job.folder, values)
    job.set_fact("arguments", values)
    job.set_fact("run", run.model_dump())


class StoredSetup:
    """That of a job's latest run, for a run in the folder `cwd`.

    A job may come from anyone. It names files, code and servers only if it bears this user's signature.
    """

    def __init__(self, job: Job, cwd: Path = Path()) -> None:
        self.job, self._cwd, fact = job, cwd, job.fact("run")
        self._arguments: dict[str, Any] = job.fact("arguments", {})
        self._inherited: dict[str, Any] = {}
        self._settings: dict[str, Any] = {}  # that were inherited
        try:
            self.run = Run.model_validate(fact)
        except ValidationError:
            raise InputError(f"The set-up in {job.folder} is damaged; name a new job.") from None
        self._is_own = bool(self.run.signature) and (
            self.run.signature == self.run.signature_in(job.folder, self._arguments)
        )
        if "delay" in fact and "DOWNLOAD_DELAY" in self.run.settings:  # all that 0.2.0 kept
            self.run.values["DOWNLOAD_DELAY"] = fact["delay"]

    @property
    def has_typed_password(self) -> bool:
        return HIDDEN in str(self._arguments.get("seeds"))

    @property
    def has_only_harmless_settings(self) -> bool:
        return all(is_harmless(name, self.run.values.get(name)) for name in self.run.settings)

    @property
    def inherited_options(self) -> str:
        """As they would be typed, but for its inputs and its scoring, which a crawl shows anyway."""
        shown = self._inherited.keys() - {*COPIED_INPUTS, *ScoringOptions.model_fields, "threshold"}
        arguments = {name: self._inherited[name] for name in sorted(shown)}
        return f"{as_options('-a', arguments)} {as_options('-s', self._settings)}".strip()

    def arguments(self, model: type[Arguments]) -> dict[str, Any]:
        """Its scoring is as the pages are scored now, which `rescore` may have changed."""
        fields, given = model.model_fields, self.run.arguments
        held = without_defaults(model, self._arguments) if given is None else self._arguments
        values = {
            name: value
            for name, value in held.items()
            if name in fields and name not in FOR_ONE_RUN and (given is None or name in given)
        }
        if "thesaurus" in values:
            values |= ScoringOptions.model_validate(self.job.fact("scoring", {})).model_dump()
            values["threshold"] = self.job.threshold
        values = {name: self._found_again(name, value) for name, value in values.items() if value is not None}
        needs_seeds = self.run.has_logins or self.has_typed_password
        return values | {"seeds": values.get("seeds") if needs_seeds else None}

    def pass_settings(self, spider: Spider, settings: BaseSettings, typed: Collection[str]) -> None:
        """`typed` are the settings that this run was given."""
        if not self._is_own:
            _refuse_links_out_of(self.job.folder)
        given = {*typed, *(SETTING_OF.get(name) for name in vars(spider))}
        names = [name for name in self.run.settings if name not in given]
        values = {
            name: self._found_again(name, self.run.values[name]) for name in names if name in self.run.values
        }
        for name in names:
            if name not in values and (self.run.arguments is not None or name in SECRET_FILES):
                raise self._missing(f"-s {name}", "does not keep its value")
        doubted = {name: value for name, value in values.items() if not is_harmless(name, value)}
        if not self._is_own and doubted.keys() - SECRET_FILES:
            raise InputError(
                f"{self.job.folder} {FROM_ELSEWHERE}, so give its settings again if you trust them, "
                f"or else empty values: {as_options('-s', doubted)}."
            )
        for name, value in doubted.items():
            self._check(f"-s {name}", name, value)
        settings.setdict(values, "cmdline")
        self._settings = values

    def pass_arguments(
        self, spider: Spider, model: type[Arguments], names: Collection[str], settings: Collection[str]
    ) -> None:
        """Sets those of `names` on the spider, as `-a` does. `settings` are those that this run was given."""
        given, earlier, values = vars(spider), self.run.arguments or [], self.arguments(model)
        own = [name for name in earlier if name not in self._arguments and hasattr(type(spider), name)]
        if missing := [name for name in own if name not in given]:
            raise self._missing(f"-a {missing[0]}", "does not keep a spider's own arguments")
        # The links that wait would all fail.
        if "warc" in names and given.get("warc") and not self.job.fact(IMPORTED_FACT):
            raise InputError(
                f"{self.job.folder} was crawled from the web; name a new job for the WARC files."
            )
        if given.get("refresh"):
            values.pop("warc", None)
        if self.run.arguments is None and "seeds" in given:  # so a job of a release was let past its limit
            values.pop("max_pages", None)
        for name in (*names, *own):
            is_given = name in given or SETTING_OF.get(name) in settings
            if name in values and not is_given and (name in earlier or not hasattr(type(spider), name)):
                self._inherited[name] = values[name]
        if self.has_typed_password and "seeds" in self._inherited:
            raise InputError(
                f"{self.job.folder} does not keep the passwords in its seeds; give the seeds again."
            )
        for name, value in self._inherited.items():
            if name in (*SECRET_FILES, "search") and value:
                self._check(f"-a {name}", name, value)
        given.update(self._inherited)

    def pass_inputs(self, arguments: Arguments) -> None:
        """In place of the files that inherited arguments name, which may have changed or gone."""
        if "seeds" in self._inherited and not arguments.seeds and not self.job.fact("shared"):
            arguments.seed_list = stored_seeds(self.job)
        if isinstance(arguments, FocusedArguments):
            if "thesaurus" in self._inherited:
                arguments.keep_stored_topic()
            if "learned" in self._inherited:
                arguments.keep_learned_name(self.job.fact("learned"))
        if isinstance(arguments, WrapperArguments) and "wrapper" in self._inherited:
            from tucuxi_scrapy.crawling.startup.new_wrapper import inherited_wrapper

            file = self.job.folder.resolve() / self.run.started_in / arguments.wrapper
            may_read = self._is_own and not self.job.fact("shared") and os.path.isfile(file)  # noqa: PTH113 (Path raises on a long name)
            arguments.learned_wrapper = inherited_wrapper(self.job, file if may_read else None)
            if may_read and not Path(arguments.wrapper).is_absolute():
                arguments.wrapper = _relative(file, self._cwd)

    def _found_again(self, name: str, value: Any) -> Any:
        """A path or pattern of a run that may have been started in another folder."""
        if name not in PATHS or os.path.isabs(value := str(value)) or value.startswith(("~", "@")):  # noqa: PTH117
            return value
        start = self.job.folder.resolve() / self.run.started_in
        if name in SECRET_FILES or os.path.exists(start / value) or glob(value, root_dir=start):  # noqa: PTH110, PTH207
            return _relative(start / value, self._cwd)
        return value

    def _check(self, option: str, name: str, value: Any) -> None:
        if name not in SECRET_FILES:
            is_trusted = self._is_own
        else:
            path = os.path.realpath(os.path.expanduser(value))  # noqa: PTH111 (Path raises on an unknown user)
            is_trusted = self._is_own or Path(path).is_relative_to(self.job.folder.resolve())
            if is_trusted and not value.startswith("@") and not os.path.exists(path):  # noqa: PTH110
                raise self._missing(option, f"{value} is gone")
        if not is_trusted:
            raise self._missing(option, FROM_ELSEWHERE)

    def _missing(self, option: str, cause: str) -> InputError:
        other = "" if option in ("-a seeds", "-s REDIS_URL") else f", or {option}= to go on without"
        return InputError(f"{self.job.folder} was run with {option}, and {cause}; give {option}=…{other}.")


def unset_empty_arguments(spider: Spider, names: Collection[str]) -> None:
    """Also in a new job, so that one command serves every run. A spider's own arguments count too."""
    for name, value in list(vars(spider).items()):
        if (
            value == ""
            and name not in ("job", *COPIED_INPUTS)
            and (name in names or hasattr(type(spider), name))
        ):
            delattr(spider, name)


def stored_seeds(job: Job) -> Seeds:
    seeds, rules = Seeds(), job.fact("seeds", {})
    seeds.is_foreign = rules.get("is_foreign", False)
    for batch in job.seed_batches():
        seeds.add([url for url in batch if url not in seeds], trusted=not seeds.is_foreign)
    seeds.accept, seeds.reject = (
        list(dict.fromkeys(Prefix(*rule) for rule in rules.get(kind, []))) for kind in ("accept", "reject")
    )
    return seeds


def as_options(flag: str, values: dict[str, Any]) -> str:
    texts = {name: json.dumps(value) if isinstance(value, dict) else value for name, value in values.items()}
    return printable(" ".join(f"{flag} {shlex.quote(f'{name}={text}')}" for name, text in texts.items()))


def _relative(path: Path, start: Path) -> str:
    try:
        return os.path.relpath(path, start.resolve())
    except ValueError:  # on another of Windows' drives
        return str(path)


def without_defaults(model: type[Arguments], values: dict[str, Any]) -> dict[str, Any]:
    """Of stored values, those that the model has and that differ from its defaults."""
    defaults = {
        name: None if field.is_required() else field.default for name, field in model.model_fields.items()
    }
    stored = json.loads(json.dumps(defaults))
    return {name: value for name, value in values.items() if name in stored and value != stored[name]}


def _refuse_links_out_of(folder: Path) -> None:
    for path in filter(Path.is_symlink, folder.rglob("*")):
        if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
            raise InputError(f"{path} is a link out of a job from elsewhere; remove it, or put a copy there.")
