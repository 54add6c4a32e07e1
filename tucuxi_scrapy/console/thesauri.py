"""The thesaurus editor. The text lives in the form until it is saved."""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from starlette.responses import Response

from tucuxi_scrapy.console.running import command_line, run
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.thesaurus.checking import ThesaurusCheck
from tucuxi_scrapy.thesaurus.choosing import choose_sense
from tucuxi_scrapy.thesaurus.reading import entries_in, read_thesaurus
from tucuxi_scrapy.thesaurus.writing import format_thesaurus
from tucuxi_scrapy.utils.files import read_text

OWN = ".txt"
SUFFIXES = (OWN, ".csv", ".tsv", ".ttl", ".rdf", ".skos", ".owl", ".nt", ".n3")
TERMS_SHOWN = 30


class Draft:
    """A thesaurus as the editor shows it."""

    def __init__(self, call: FormRequest) -> None:
        self._call, self._workspace = call, call.workspace
        self.text, self.name = call["text"], call["name"].strip()
        self.seen = call["seen"]  # the version of the file that may be replaced without asking
        self.in_the_way = ""  # the version of a file that may not
        self.notice = "Saved." if call["saved"] else ""
        self.trial: dict[str, Any] | None = None

    @property
    def is_unsaved(self) -> bool:
        """Whether the text was typed or changed here, and no file of this name holds it."""
        if not (self._call.is_post and self.text.strip()):
            return False
        with suppress(InputError, OSError):
            return read_text(self._workspace.path(self.name)) != self.text
        return True

    def open(self, name: str) -> None:
        path = self._workspace.path(name)
        if path.suffix.lower() not in SUFFIXES or not path.is_file():
            raise InputError(f"There is no thesaurus {name[:200]!r}; choose one from the list.")
        if path.suffix.lower() == OWN:
            self.text, self.name, self.seen = read_text(path), self._workspace.name(path), _version(path)
        elif "#" in name:  # what follows would be read as a branch of another file
            raise InputError(f"{name} has a # in its name; rename it.")
        else:
            self.text = format_thesaurus(read_thesaurus(str(path)))
            self.name = self._workspace.name(path.with_suffix(OWN))
            self.notice = f"This is a copy of {name} in Tucuxi's own format. The original stays as it is."

    def pin(self, choice: str) -> None:
        term, _, pinned = choice.partition("|")
        self.text, is_kept = choose_sense(self.text, term, pinned)
        if not is_kept:
            self.notice = (
                "To hold that sense, the text was written afresh, without the comments beside its terms. "
                "Nothing has been saved yet."
            )

    def save(self) -> bool:
        if not self.name:
            raise InputError(f"The thesaurus has no name; give it one such as birds{OWN}.")
        path = self._workspace.path(self.name if Path(self.name).suffix else self.name + OWN)
        if path.suffix.lower() != OWN:
            raise InputError(f"The editor saves plain text; end the name with {OWN}.")
        _check(self.text)
        self.name = self._workspace.name(path)
        try:
            version = _version(path)
        except FileNotFoundError:
            version = self.seen
        except OSError as error:
            raise InputError(f"That name cannot be used ({error.strerror}); choose another.") from None
        if version not in (self.seen, self._call["replace"]):
            self.in_the_way = version
            return False
        with replacing(path) as file:
            file.write(self.text.encode())
        return True


def thesaurus(call: FormRequest) -> Response:
    if not (call.is_post or call["file"] or call["new"]):
        return call.render("thesauri.html", files=call.workspace.files(*SUFFIXES))
    draft, check, error = Draft(call), None, None
    if not call.is_post and call["file"]:
        draft.open(call["file"])
    try:
        if call.is_post:
            if call["pin"]:
                draft.pin(call["pin"])
            if call["do"] == "try":
                _check(draft.text)
                draft.trial = _trial(call.workspace, draft.text, call["url"].strip())
            if (call["do"] in ("save", "crawl") or call["replace"]) and draft.save():
                if call["do"] == "crawl":
                    return call.redirect("new", profile="focused", thesaurus=draft.name)
                return call.redirect("thesaurus", file=draft.name, saved=1, url=call["url"])
    except TucuxiError as refusal:
        error = str(refusal)
    try:
        check = _check(draft.text) if draft.text.strip() else None
    except TucuxiError as refusal:
        error = str(refusal)
    file = draft.name or f"thesaurus{OWN}"
    commands = [command_line("thesaurus", file), command_line("explain", file, call["url"].strip() or "URL")]
    context = _terms(check, call["q"].strip(), call.number("start")) if check else {}
    return call.render("thesaurus.html", draft=draft, check=check, error=error, commands=commands, **context)


@lru_cache(maxsize=2)
def _check(text: str) -> ThesaurusCheck:
    with entries_in(text) as entries:
        return ThesaurusCheck(entries)


def _version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino}-{status.st_mtime_ns}"


def _terms(check: ThesaurusCheck, text: str, start: int) -> dict[str, Any]:
    found = check.find(text)
    start = start if start < len(found) else 0
    terms = [check.term(number) for number in found[start : start + TERMS_SHOWN]]
    return {"terms": terms, "found": len(found), "start": start, "step": TERMS_SHOWN}


def _trial(workspace: Workspace, text: str, url: str) -> dict[str, Any]:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError("That is not the address of a page; start it with https:// or http://.")
    with workspace.scratch() as folder:
        copy = Path(folder, f"draft{OWN}")
        copy.write_bytes(text.encode())
        done = run(workspace, "explain", str(copy), url, "--json")
    if done.returncode:
        raise TucuxiError(done.stderr.strip())
    return dict(json.loads(done.stdout))


routes = [route("thesaurus", thesaurus, "GET", "POST")]
