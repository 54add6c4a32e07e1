"""A WACZ 1.1.1 package: WARC files, their index, and a list of pages."""

import gzip
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZIP64_LIMIT, ZipFile

from tucuxi_scrapy.crawling.archive.cdxj_index import MILLISECONDS, CdxjIndex
from tucuxi_scrapy.crawling.archive.records import BLOCK_BYTES, Description
from tucuxi_scrapy.version import __version__

Page = dict[str, Any]

BLOCK_LINES = 3000  # ReplayWeb.page loads all of a plain index before it shows a page
SEARCHED_BYTES = 2**20  # it reads no more of the file that it searches
PAGES, WORDS = "pages/pages.jsonl", "pages/words.jsonl"
PAGES_HEADER = {"format": "json-pages-1.0", "id": "pages", "title": "All pages"}


class Package:
    """No member is compressed, so that readers can seek."""

    def __init__(self, zipped: ZipFile) -> None:
        self._zipped = zipped
        self.resources: list[dict[str, Any]] = []

    def copy(self, path: str, source: IO[bytes], size: int) -> None:
        hashed = sha256()
        source.seek(0)
        # ReplayWeb.page takes a local header to have no ZIP64 field if the central directory has none.
        with self._zipped.open(path, "w", force_zip64=size > ZIP64_LIMIT) as member:
            while block := source.read(min(BLOCK_BYTES, size - source.tell())):
                hashed.update(block)
                member.write(block)
        digest = f"sha256:{hashed.hexdigest()}"
        self.resources.append({"name": Path(path).name, "path": path, "hash": digest, "bytes": size})

    def add(self, path: str, blocks: Iterable[bytes]) -> None:
        with TemporaryFile() as spool:  # the size must be known first
            spool.writelines(blocks)
            self.copy(path, spool, spool.tell())


def write_wacz(file: IO[bytes], index: CdxjIndex, pages: Iterable[Page], description: Description) -> None:
    with ZipFile(file, "w") as zipped:
        package = Package(zipped)
        for path, size in index.sizes.items():
            with path.open("rb") as source:
                package.copy(f"archive/{path.name}", source, size)
        _add_index(package, index)
        search = _add_pages(package, pages)
        about = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            **description.given(),
            "software": f"Tucuxi {__version__}",
            "created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "metadata": description.given() | search,  # where ReplayWeb.page looks
            "config": search,
            "resources": package.resources,
        }
        package.add("datapackage.json", [_line(about)])
        listed = package.resources[-1]
        package.add("datapackage-digest.json", [_line({"path": listed["path"], "hash": listed["hash"]})])


def _add_index(package: Package, index: CdxjIndex) -> None:
    """In milliseconds, or ReplayWeb.page would take a later capture for a revisit's original."""
    if index.count <= BLOCK_LINES:
        package.add("indexes/index.cdx", index.lines(MILLISECONDS))
        return
    starts = [b"!meta 0 " + _line({"format": "cdxj-gzip-1.0", "filename": "index.cdx.gz"})]

    def blocks(lines: Iterator[bytes]) -> Iterator[bytes]:
        offset = 0
        while batch := list(islice(lines, BLOCK_LINES)):
            yield (block := gzip.compress(b"".join(batch), mtime=0))
            place = {"offset": offset, "length": len(block), "digest": f"sha256:{sha256(block).hexdigest()}"}
            starts.append(b" ".join([*batch[0].split(b" ", 2)[:2], _line(place)]))
            offset += len(block)

    # Only in choosing a block does ReplayWeb.page use keys.
    package.add("indexes/index.cdx.gz", blocks(index.lines(MILLISECONDS, with_replayweb_keys=True)))
    package.add("indexes/index.idx", starts)


def _add_pages(package: Package, pages: Iterable[Page]) -> dict[str, str]:
    """Returns the setting that has ReplayWeb.page search another file than the list, if it should."""
    with TemporaryFile() as lines:
        count, room = 0, SEARCHED_BYTES - len(_line(PAGES_HEADER))
        for page in pages:
            lines.write(_line(page))
            count, room = count + 1, room - len(_line(page | {"text": ""}))
        header = _line(PAGES_HEADER | {"hasText": True})
        is_searched_whole = len(header) + lines.seek(0, os.SEEK_END) <= SEARCHED_BYTES
        lines.seek(0)
        package.add(PAGES, chain([header if is_searched_whole else _line(PAGES_HEADER)], lines))
        if is_searched_whole or room < 0:  # then it searches the titles and URLs of all pages
            return {}
        lines.seek(0)
        package.add(WORDS, map(_line, chain([PAGES_HEADER], _abridged(map(json.loads, lines), count, room))))
        return {"textIndex": WORDS}


def _abridged(pages: Iterable[Page], count: int, room: int) -> Iterator[Page]:
    """Each with its first distinct words, as many as fit in its share of the bytes that are left."""
    for done, page in enumerate(pages):
        words = " ".join(dict.fromkeys(re.findall(r"[^\s\x00-/:-@\[-`{-~]+", page.get("text", "").lower())))
        kept = words.encode(errors="replace")[: room // (count - done)]
        room -= len(kept)
        yield page | {"text": kept.decode(errors="ignore")}


def _line(value: Mapping[str, Any]) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False)}\n".encode(errors="replace")
