"""Finds the WARC files that the `warc` argument names."""

import glob
import os
import re
import struct
from collections.abc import Generator, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from tucuxi_scrapy.crawling.archive.reading import (
    ARC,
    WARC,
    Gap,
    PackedWholeError,
    UnreadableRecordError,
    read_record,
    scan,
)
from tucuxi_scrapy.crawling.archive.unpacking import UNPACKING_ERRORS, dictionary_at, member_at
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.auth.credentials import without_logins

ZIP = b"PK\x03\x04"
ZIP_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and the extra field that follow
SEARCHED_BYTES = 2**20  # for a first record, in a file whose start is damaged
COPIED_BYTES = 2**20
COPY_SUFFIX = ".unpacked"
MOST_GROWTH = 1000  # of a copy, in times its file's size; pages shrink about tenfold

# Also of those that cannot be read, so that they are named as skipped.
_may_hold_archive = re.compile(r"\.(?:w?arc|wacz)\b|\.(?:t?gz|zst|bz2|xz|zip|tar|7z)\Z", re.IGNORECASE).search
_is_beside_archive = re.compile(
    rf"(?:\.(?:cdxj?|idx|md5|sha\d*|jsonl?|log|txt|xml|csv)(?:\.gz)?|\{COPY_SUFFIX})\Z|(?:\A|/)\._",
    re.IGNORECASE,
).search


class WarcSource(NamedTuple):
    """A whole file, or the part of a WACZ that is one."""

    path: Path
    start: int
    end: int
    member: str = ""  # its name in a WACZ
    is_deflated: bool = False  # by the WACZ
    is_packed_whole: bool = False

    @property
    def name(self) -> str:
        return f"{self.member} in {self.path}" if self.member else str(self.path)

    @property
    def uri(self) -> str:
        return self.path.as_uri() + (f"#{quote(self.member)}" if self.member else "")


class WarcFiles(NamedTuple):
    sources: list[WarcSource]
    skipped: dict[str, str]  # a sentence on each file that is of no use, by its URI


def find_warc_files(argument: str) -> WarcFiles:
    """Refuses them if none is of use."""
    found = WarcFiles([], {})
    for path in warc_paths(argument):
        try:
            for source in _files_in(path):
                try:
                    found.sources.append(_checked(source))
                except InputError as problem:
                    found.skipped[source.uri] = str(problem)
        except InputError as problem:
            found.skipped[path.as_uri()] = str(problem)
        except OSError as error:
            found.skipped[path.as_uri()] = f"Cannot read {path} ({error.strerror}); check its permissions."
    if not found.sources:
        raise InputError(next(iter(found.skipped.values())))
    return found


def unpack(warc: WarcSource, folder: Path) -> Generator[None, None, WarcSource]:
    """Makes a copy, in short steps, if the records cannot be found by their offsets. Returns what to read."""
    if not (warc.is_deflated or warc.is_packed_whole):
        return warc
    stat = warc.path.stat()
    name = sha256(f"{warc.uri} {stat.st_size} {stat.st_mtime_ns}".encode()).hexdigest()[:32]
    if not (copy := (folder / name).with_suffix(COPY_SUFFIX).resolve()).exists():
        partial = folder / f"partial{COPY_SUFFIX}"
        try:
            with partial.open("wb") as file:
                yield from _copy_unpacked(warc, file, max(MOST_GROWTH * stat.st_size, 16 * COPIED_BYTES))
            partial.replace(copy)
        finally:
            partial.unlink(missing_ok=True)  # it may have filled the disk
    return (yield from unpack(_with_packing(WarcSource(copy, 0, copy.stat().st_size)), folder))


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
        paths += sorted(filter(_is_archive, match.rglob("*"))) if match.is_dir() else [match]
    return [path.resolve() for path in paths if path.is_file()]


def _is_archive(path: Path) -> bool:
    """Of a folder's files."""
    if _is_beside_archive(path.name) or not path.is_file():
        return False
    if _may_hold_archive(path.name):
        return True
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(ARC)).startswith((WARC, ARC))
    return False


def _is_archive_member(member: ZipInfo) -> bool:
    name = member.filename
    is_likely = name.startswith("archive/") or _may_hold_archive(name)
    return bool(is_likely) and not (member.is_dir() or _is_beside_archive(name))


def _files_in(path: Path) -> Iterator[WarcSource]:
    with path.open("rb") as file:
        if file.read(len(ZIP)) != ZIP:
            yield WarcSource(path, 0, path.stat().st_size)
            return
        try:
            members = list(filter(_is_archive_member, ZipFile(file).infolist()))
            if not members:
                raise InputError(f"{path} is a ZIP file with no WARC file in it; give a WARC or WACZ file.")
            if any(m.flag_bits & 1 or m.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for m in members):
                raise InputError(f"{path} is encrypted or oddly compressed; unzip it, and give the folder.")
            for member in members:
                file.seek(member.header_offset)
                lengths = ZIP_HEADER.unpack(file.read(ZIP_HEADER.size))
                start, is_deflated = file.tell() + sum(lengths), member.compress_type == ZIP_DEFLATED
                yield WarcSource(path, start, start + member.file_size, member.filename, is_deflated)
        except (BadZipFile, struct.error):
            raise InputError(f"{path} is a damaged WACZ or ZIP file; get another copy.") from None


def _copy_unpacked(warc: WarcSource, file: BinaryIO, most_bytes: int) -> Iterator[None]:
    try:
        for block in _unpacked_blocks(warc):
            if file.tell() > most_bytes:
                raise InputError(
                    f"{warc.name} unpacks to over {MOST_GROWTH:,} times its size; "
                    "leave it out, or unpack it yourself."
                )
            file.write(block)
            yield
    except (BadZipFile, *UNPACKING_ERRORS):
        file.write(WARC)  # the start of a record, so that the copy too is seen to be cut short


def _unpacked_blocks(warc: WarcSource) -> Iterator[bytes]:
    with warc.path.open("rb") as file:
        if warc.is_deflated:
            with ZipFile(file).open(warc.member) as zipped:
                while block := zipped.read(COPIED_BYTES):
                    yield block
            return
        dictionary = dictionary_at(file, warc.start)
        file.seek(warc.start)
        while file.tell() < warc.end:
            if not (member := member_at(file, file.tell(), dictionary)):
                raise EOFError
            while block := member.read(COPIED_BYTES):
                yield block


def _with_packing(warc: WarcSource) -> WarcSource:
    """The second record is tried too, as the first may have been put before a file that was packed whole."""
    with warc.path.open("rb") as file, suppress(UnreadableRecordError):
        dictionary = dictionary_at(file, warc.start)
        try:
            if (second := read_record(file, warc.start, dictionary=dictionary).end) < warc.end:
                read_record(file, second, dictionary=dictionary)
        except PackedWholeError:
            return warc._replace(is_packed_whole=True)
    return warc


def _checked(warc: WarcSource) -> WarcSource:
    if warc.start == warc.end:
        raise InputError(f"{warc.name} is empty; get another copy.")
    if warc.member.lower().endswith((".wacz", ".zip")):
        raise InputError(f"{warc.name} cannot be read in place; unzip the outer file, and give the folder.")
    if warc.is_deflated or (warc := _with_packing(warc)).is_packed_whole:
        return warc
    with warc.path.open("rb") as file:
        end, dictionary = min(warc.end, warc.start + SEARCHED_BYTES), dictionary_at(file, warc.start)
        records = (
            record for _, record in scan(file, warc.start, end, dictionary) if not isinstance(record, Gap)
        )
        if not (first := next(records, None)):
            raise InputError(
                f"{warc.name} is not a WARC file, or is cut short in its first record; "
                "give a WARC, ARC or WACZ file, plain or compressed with gzip or Zstandard."
            )
        fields = next(records, first).fields
    kind = fields.get("warc-type")
    if kind == "conversion" or (kind == "metadata" and fields.get("content-type") == "application/json"):
        what = "WET file, with text" if kind == "conversion" else "WAT file, with metadata"
        raise InputError(f"{warc.name} is a {what} but no pages; give the WARC file that it was made from.")
    return warc
