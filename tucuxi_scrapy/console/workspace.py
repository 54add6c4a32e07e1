"""The one folder in which the console reads and writes."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tucuxi_scrapy.crawling.archive.files import FOLDER, warc_files
from tucuxi_scrapy.crawling.archive.warc_index import INDEX
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.connections import FILE_NAME

MARKED = ".marked"  # ends the name of a folder in which the console keeps what belongs to a file of marks
DEPTH = 3  # of folders, in which jobs and files are looked for
MAX_FOLDERS = 5000  # beside those of jobs
MAX_NAME_BYTES = 255  # of one file or folder


class Workspace:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"{root} is not a folder; name the one that holds your jobs and files.")
        self.root = root.resolve()

    def path(self, name: str) -> Path:
        """Every name from a browser must go through this. A link that leads outside is refused too."""
        if any(len(part.encode(errors="replace")) > MAX_NAME_BYTES for part in name.split("/")):
            raise InputError(f"{name[:40] + '…'!r} is too long to name a file; shorten it.")
        try:
            path = (self.root / name).resolve()
            is_inside = path != self.root and path.is_relative_to(self.root)
        except (OSError, ValueError, RuntimeError):
            is_inside = False
        if not is_inside or any(part.startswith(".") for part in path.relative_to(self.root).parts):
            raise InputError(f"{name[:200]!r} is not a name inside the console's folder; choose another.")
        return path

    def require_inside(self, path: Path) -> None:
        """For a file of a job, which may be a link."""
        self.path(self.name(path))

    def require_archive_inside(self, job: Path) -> None:
        for path in (job / FOLDER, job / INDEX, *warc_files(job)):
            self.require_inside(path)

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def job(self, name: str) -> Path:
        if not self.path(f"{name}/{FILE_NAME}").is_file():
            raise InputError(f"There is no job {name[:200]!r}; choose one from the list.")
        return self.path(name)

    def scratch(self) -> TemporaryDirectory[str]:
        """Hidden, so that no name from a browser leads into it."""
        try:
            return TemporaryDirectory(prefix=".scratch-", dir=self.root)
        except OSError as error:
            raise InputError(
                f"Cannot write in the console's folder ({error.strerror}); use the command line."
            ) from None

    def jobs(self) -> list[str]:
        """The latest first."""
        found = [folder for folder, names in self._walk() if FILE_NAME in names and folder != self.root]
        return [self.name(job) for job in sorted(found, key=lambda job: -job.stat().st_mtime)]

    def files(self, *suffixes: str) -> list[str]:
        """Those outside jobs."""
        return sorted(
            self.name(folder / name)
            for folder, names in self._walk()
            for name in names
            if FILE_NAME not in names and name.lower().endswith(suffixes) and not name.startswith(".")
        )

    def archives(self) -> list[str]:
        """WARC and WACZ files, the folders that hold them, and the archives of jobs."""
        files = self.files(".warc", ".warc.gz", ".warc.zst", ".arc", ".arc.gz", ".wacz")
        folders = {name.rpartition("/")[0] for name in files} - {""}
        of_jobs = [f"{job}/{FOLDER}" for job in self.jobs() if warc_files(self.root / job)]
        return sorted([*files, *folders, *of_jobs])

    def is_searched_whole(self) -> bool:
        return sum(FILE_NAME not in names for _, names in self._walk()) < MAX_FOLDERS

    def _walk(self) -> Iterator[tuple[Path, list[str]]]:
        searched = 0
        for top, folders, names in os.walk(self.root):
            if (searched := searched + (FILE_NAME not in names)) > MAX_FOLDERS:
                return
            folder = Path(top)
            may_descend = FILE_NAME not in names and len(folder.relative_to(self.root).parts) < DEPTH
            shown = (name for name in folders if not (name.startswith((".", "__")) or name.endswith(MARKED)))
            folders[:] = sorted(shown) if may_descend else []
            yield folder, [name for name in names if not (folder / name).is_symlink()]
