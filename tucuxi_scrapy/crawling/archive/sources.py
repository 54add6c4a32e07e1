"""Finds the WARC files that the `warc` argument names."""

import glob
import logging
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_STORED, BadZipFile, ZipFile

from tucuxi_scrapy.crawling.archive.reading import GzippedWholeError, UnreadableRecordError, read_record, scan
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.auth.credentials import without_logins

logger = logging.getLogger(__name__)

ZIP = b"PK\x03\x04"
ZIP_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and the extra field that follow
SEARCHED_BYTES = 2**20  # for a first record, in a file whose start is damaged

_is_archive_name = re.compile(r"\.(?:warc(?:\.gz)?(?:\.open)?|wacz)\Z", re.IGNORECASE).search


class WarcSource(NamedTuple):
    """A whole file, or the part of a WACZ that is one."""

    path: Path
    start: int
    end: int


def find_warc_files(argument: str) -> list[WarcSource]:
    """A file that is of no use is left out with a warning, or refused if all are."""
    files, problems = list[WarcSource](), list[InputError]()
    for path in warc_paths(argument):
        try:
            files += [_checked(file) for file in _files_in(path)]
        except InputError as problem:
            problems.append(problem)
        except OSError as error:
            problems.append(InputError(f"Cannot read {path} ({error.strerror}); check its permissions."))
    if not files:
        raise problems[0]
    for each in problems:
        logger.warning("Left out: %s", each)
    return files


def warc_paths(argument: str, cwd: Path = Path()) -> list[Path]:
    """The files that the argument names, unread."""
    names = [argument] if _paths_named(argument, cwd) else argument.replace(",", " ").split()
    paths: dict[Path, None] = {}
    for name in names or [argument]:
        if not (named := _paths_named(name, cwd)):
            raise InputError(
                f"There is no WARC file at {without_logins(name)[:200]!r}; give files on this machine, "
                "a folder of them, or a pattern such as 'archives/*.warc.gz'."
            )
        paths |= dict.fromkeys(named)
    return list(paths)


def _paths_named(name: str, cwd: Path) -> list[Path]:
    name = os.path.expanduser(name)  # noqa: PTH111 (Path raises on an unknown user)
    matches = [name] if os.path.exists(cwd / name) else sorted(glob.glob(name, root_dir=cwd, recursive=True))  # noqa: PTH110, PTH207
    paths = []
    for match in map(cwd.joinpath, matches):
        paths += (
            sorted(p for p in match.rglob("*") if _is_archive_name(p.name)) if match.is_dir() else [match]
        )
    return [path.resolve() for path in paths if path.is_file()]


def _files_in(path: Path) -> Iterator[WarcSource]:
    with path.open("rb") as file:
        if file.read(len(ZIP)) != ZIP:
            yield WarcSource(path, 0, path.stat().st_size)
            return
        try:
            members = [member for member in ZipFile(file).infolist() if _is_archive_name(member.filename)]
        except BadZipFile:
            raise InputError(f"{path} is a damaged WACZ or ZIP file; get another copy.") from None
        if not members:
            raise InputError(f"{path} is a ZIP file with no WARC file in it; give a WARC or WACZ file.")
        for member in members:
            if member.compress_type != ZIP_STORED or member.filename.lower().endswith(".wacz"):
                raise InputError(f"{path} cannot be read in place; unzip it, and give the folder.")
            file.seek(member.header_offset)
            lengths = ZIP_HEADER.unpack(file.read(ZIP_HEADER.size))
            start = file.tell() + sum(lengths)
            yield WarcSource(path, start, start + member.file_size)


def _checked(warc: WarcSource) -> WarcSource:
    path = warc.path
    if warc.start == warc.end:
        raise InputError(f"{path} is empty; get another copy.")
    with path.open("rb") as file:
        try:
            read_record(file, warc.start)
        except GzippedWholeError:
            raise InputError(
                f"{path} was compressed as a whole, not record by record; unpack it with gunzip."
            ) from None
        except UnreadableRecordError:
            pass
        records = (r for _, r in scan(file, warc.start, min(warc.end, warc.start + SEARCHED_BYTES)) if r)
        if not (first := next(records, None)):
            raise InputError(
                f"{path} is not a WARC file, or is cut short in its first record; "
                "give a .warc, .warc.gz or .wacz file."
            )
        fields = next(records, first).fields
    kind = fields.get("warc-type")
    if kind == "conversion" or (kind == "metadata" and fields.get("content-type") == "application/json"):
        what = "WET file, with text" if kind == "conversion" else "WAT file, with metadata"
        raise InputError(f"{path} is a {what} but no pages; give the WARC file that it was made from.")
    return warc
