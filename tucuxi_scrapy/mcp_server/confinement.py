"""Checks what a model names: only web addresses, and only files inside the server's folder."""

import re
from collections.abc import Sequence
from pathlib import Path

from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.admission import INTERNAL
from tucuxi_scrapy.mediator.model import named_files
from tucuxi_scrapy.web.urls.hosts import is_internal_host
from tucuxi_scrapy.web.urls.normalising import host_of, normalise, route_of

PRIVATE = "a private address, which only the user can allow, with `tucuxi mcp --allow-private`"

_is_job_name = re.compile(r"\w[\w.-]{0,99}").fullmatch


class Confinement:
    def __init__(self, workspace: Workspace, allows_private: bool, settings: Sequence[str] = ()) -> None:
        """`settings` are the user's, each as NAME=VALUE."""
        self.workspace, self._allows_private = workspace, allows_private
        # The crawler itself guards every request: those of redirects, of scripts and to names.
        own = [] if allows_private else ["TUCUXI_PUBLIC_ONLY=1"]
        self.options = [word for setting in (*settings, *own) for word in ("-s", setting)]

    def url(self, typed: str) -> str:
        """One word, which no command can take for a file or an option."""
        if not (url := normalise(typed)):
            raise InputError(f"{typed[:200]!r} is not a URL; give one that starts with https:// or http://.")
        if is_internal_host(host_of(url)) and not self._allows_private:
            raise InputError(f"{host_of(url)} is {PRIVATE}.")
        return re.sub(r"\s", "%20", url + route_of(typed))

    def job(self, name: str) -> Path:
        """A job may have come from elsewhere, with links to any file."""
        folder = self.workspace.job(name)
        self._require_links_inside(folder)
        return folder

    def new_job(self, name: str) -> Path:
        """Makes its folder. An existing job would bring its own settings and secrets."""
        if not _is_job_name(name):
            raise InputError(f"{name[:200]!r} cannot name a new job; use letters, digits, - and _.")
        try:
            (folder := self.workspace.path(name)).mkdir()
        except OSError as error:
            raise InputError(f"Cannot make the job {name} ({error.strerror}); choose another name.") from None
        return folder

    def wrapper(self, name: str) -> Path:
        """A wrapper's file, or the job that holds one."""
        path = self.workspace.path(name)
        if path.is_dir():
            self._require_links_inside(path)
        elif not path.exists():
            raise InputError(f"There is no file {name}; choose one that list_folder shows.")
        return path

    def model(self, name: str) -> Path:
        """Nothing that it names is read until all of it is known to be inside the folder."""
        path = self.workspace.path(name)
        for file in [*named_files(path), Path(f"{path}.cache")]:
            if (inside := self.workspace.path(str(file))).is_dir():
                self._require_links_inside(inside)
        return path

    def reworded(self, message: str) -> str:
        """A message of the crawler or the workspace, as it holds for this server."""
        message = message.replace(f"{self.workspace.root}/", "").replace(
            "console's folder", "server's folder"
        )
        return message if self._allows_private else message.replace(INTERNAL, PRIVATE)

    def _require_links_inside(self, folder: Path) -> None:
        for link in filter(Path.is_symlink, folder.rglob("*")):
            self.workspace.require_inside(link)
            if link.is_dir():  # whose own links would go unseen
                raise InputError(f"{link} is a link to a folder; put a copy in its place.")
