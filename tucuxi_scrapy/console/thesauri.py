"""The thesaurus editor. The text lives in the form until it is saved."""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from starlette.responses import Response

from tucuxi_scrapy.console.views import FieldError, FormRequest, in_field, route
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.operations.subprocesses import run
from tucuxi_scrapy.operations.thesauri import check_thesaurus, check_thesaurus_text
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.thesaurus.checking import ThesaurusCheck
from tucuxi_scrapy.thesaurus.choosing import choose_sense
from tucuxi_scrapy.thesaurus.examples import ExampleReader
from tucuxi_scrapy.thesaurus.formats.writing import format_thesaurus
from tucuxi_scrapy.utils.files import read_text

OWN_SUFFIX = ".txt"
SUFFIXES = (OWN_SUFFIX, ".csv", ".tsv", ".ttl", ".rdf", ".skos", ".owl", ".nt", ".n3")
TERMS_SHOWN = 30

_check = lru_cache(maxsize=2)(check_thesaurus_text)


class Draft:
    """A thesaurus as the editor shows it."""

    def __init__(self, request: FormRequest) -> None:
        self._request, self._workspace = request, request.workspace
        self.text, self.name = request["text"], request["name"].strip()
        self.seen = request["seen"]  # the version of the file that may be replaced without asking
        self.conflicting_version = ""  # that of a file that may be replaced only after asking
        self.notice = "Saved." if request["saved"] else ""
        self.trial: dict[str, Any] | None = None
        self.uses_model = not request["no_model"]
        self.options = [] if self.uses_model else ["-a", "measure=cohesion"]
        # A file that is merely opened may be a list of seeds.
        self._check_url = None if request.is_post or request["saved"] else _refuse_download

    def check(self, text: str | None = None) -> ThesaurusCheck:
        """Of its own text, unless another is given."""
        root = self._workspace.root
        pages = self._examples_in((root / self.name).parent if self.name else root, root)
        with in_field("Topic"):
            return _check(self.text if text is None else text, pages, with_model=self.uses_model)

    def _examples_in(self, *folders: Path) -> ExampleReader:
        return ExampleReader(folders, check_file=self._workspace.path, check_url=self._check_url)

    @property
    def is_unsaved(self) -> bool:
        """Whether the text was typed or changed here, and no file of this name holds it."""
        if not (self._request.is_post and self.text.strip()):
            return False
        with suppress(InputError, OSError):
            return read_text(self._workspace.path(self.name)) != self.text
        return True

    def open(self, name: str) -> None:
        path = self._workspace.path(name)
        if path.suffix.lower() not in SUFFIXES or not path.is_file():
            raise InputError(f"There is no thesaurus {name[:200]!r}; choose one from the list.")
        if path.suffix.lower() == OWN_SUFFIX:
            self.text, self.name, self.seen = read_text(path), self._workspace.name(path), _version(path)
        elif "#" in name:  # what follows would be read as a branch of another file
            raise InputError(f"{name} has a # in its name; rename it.")
        else:
            self.text = self._converted(path)
            self.name = self._workspace.name(path.with_suffix(OWN_SUFFIX))
            self.notice = f"This is a copy of {name} in Tucuxi's own format. The original stays as it is."

    def _converted(self, path: Path) -> str:
        pages = self._examples_in(self._workspace.root)
        return format_thesaurus(check_thesaurus(str(path), pages, with_model=self.uses_model).thesaurus)

    def pin(self, choice: str) -> None:
        term, _, pinned = choice.partition("|")
        self.text, is_kept = choose_sense(self.text, term, pinned, lambda text: self.check(text).thesaurus)
        if not is_kept:
            self.notice = (
                "To hold that sense, the text was written afresh, without the comments beside its terms. "
                "Nothing has been saved yet."
            )

    def _path_to_save(self) -> Path:
        if not self.name:
            raise InputError(f"The thesaurus has no name; give it one such as birds{OWN_SUFFIX}.")
        path = self._workspace.path(self.name if Path(self.name).suffix else self.name + OWN_SUFFIX)
        if path.suffix.lower() != OWN_SUFFIX:
            raise InputError(f"The editor saves plain text; end the name with {OWN_SUFFIX}.")
        return path

    def save(self) -> bool:
        with in_field("File"):
            path = self._path_to_save()
        self.check()
        self.name = self._workspace.name(path)
        try:
            version = _version(path)
        except FileNotFoundError:
            version = self.seen
        except OSError as error:
            raise FieldError(
                "File", f"That name cannot be used ({error.strerror}); choose another."
            ) from None
        if version not in (self.seen, self._request["replace"]):
            if not self.is_unsaved:  # as when Save is pressed twice
                return True
            self.conflicting_version = version
            return False
        with replacing(path) as file:
            file.write(self.text.encode())
        return True


def thesaurus(request: FormRequest) -> Response:
    if not (request.is_post or request["file"] or request["new"]):
        return request.render("thesauri.html", files=request.workspace.files(*SUFFIXES))
    draft, error = Draft(request), None
    if request.is_post:
        try:
            if redirect := _submit(request, draft):
                return redirect
        except TucuxiError as problem:
            error = problem
    elif request["file"]:
        draft.open(request["file"])
    return _editor(request, draft, error)


def _submit(request: FormRequest, draft: Draft) -> Response | None:
    """Does what the form asks. Once the draft is saved, it gives the page to go to."""
    if request["pin"]:
        draft.pin(request["pin"])
    if request["do"] == "try":
        draft.trial = _trial(request.workspace, draft, request["url"].strip())
    if not ((request["do"] in ("save", "crawl") or request["replace"]) and draft.save()):
        return None
    if request["do"] == "crawl":
        return request.redirect("new", profile="focused", thesaurus=draft.name, no_model=request["no_model"])
    return request.redirect(
        "thesaurus", file=draft.name, saved=1, url=request["url"], no_model=request["no_model"]
    )


def _editor(request: FormRequest, draft: Draft, error: TucuxiError | None) -> Response:
    try:
        check = draft.check() if draft.text.strip() else None
    except TucuxiError as problem:
        check, error = None, problem
    file, url = draft.name or f"thesaurus{OWN_SUFFIX}", request["url"].strip() or "URL"
    commands = [
        request.command_line(*words, *draft.options)
        for words in (("thesaurus", file), ("explain", file, url))
    ]
    context = _terms(check, request["q"].strip(), request.number("start")) if check else {}
    return request.render(
        "thesaurus.html", draft=draft, check=check, error=error, commands=commands, **context
    )


def _refuse_download(url: str) -> None:
    raise InputError(
        "This file names web pages, and opening it fetches none. "
        "To use them as examples, have their addresses under Topic and press Check."
    )


def _version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino}-{status.st_mtime_ns}"


def _terms(check: ThesaurusCheck, text: str, start: int) -> dict[str, Any]:
    found = check.find(text)
    start = start if start < len(found) else 0
    terms = [check.term(number) for number in found[start : start + TERMS_SHOWN]]
    return {"terms": terms, "found": len(found), "start": start, "step": TERMS_SHOWN}


def _trial(workspace: Workspace, draft: Draft, url: str) -> dict[str, Any]:
    text = format_thesaurus(draft.check().thesaurus)
    if not url.lower().startswith(("http://", "https://")):
        raise FieldError(
            "Try it on a page", "That is not the address of a page; start it with https:// or http://."
        )
    with workspace.scratch() as folder:
        copy = Path(folder, f"draft{OWN_SUFFIX}")
        copy.write_bytes(text.encode())
        done = run(workspace.root, "explain", str(copy), url, "--json", *draft.options)
    if done.returncode:
        raise FieldError("Try it on a page", done.stderr.strip())
    return dict(json.loads(done.stdout))


routes = [route("thesaurus", thesaurus, "GET", "POST")]
