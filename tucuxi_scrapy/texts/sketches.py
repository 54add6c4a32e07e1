"""MinHash sketches of a job's pages, by which those that may be alike are found without comparing all."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice

import numpy as np
import regex
from numpy.typing import NDArray

from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.utils.terminal import tracked
from tucuxi_scrapy.web.formats.document import MAX_SECONDS
from tucuxi_scrapy.web.formats.reading import File, read_document

VERSION = 1
SCHEMA = "CREATE TABLE sketches (page INTEGER PRIMARY KEY, sketch BLOB NOT NULL)"
HASHES = 32
_RUN = 4  # words in a shingle
_BATCH = 1_000
_FACTORS = np.array([2 * zlib.crc32(bytes([n])) ** 2 % 2**64 + 1 for n in range(HASHES)], np.uint64)
_words = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\w+").findall


def shingles(text: str) -> NDArray[np.uint64]:
    """A hash of each distinct run of words, in order of size."""
    words = np.array([zlib.crc32(word.encode()) for word in _words(text.casefold())], np.uint64)
    run = min(_RUN, len(words))
    runs = [words[start : len(words) - run + start + 1] * _FACTORS[start] for start in range(run)]
    return np.unique(np.bitwise_xor.reduce(runs)) if runs else words


def sketches_of(job: Job) -> Iterator[tuple[int, bytes]]:
    """By page id, of the pages that have text."""
    with closing(open_derived(job, "sketches", SCHEMA, VERSION)) as db:
        [done] = db.execute("SELECT coalesce(max(page), 0) FROM sketches").fetchone()
        if count := job.count_contents(after=done):
            new = iter(tracked(_sketch_pages(job, done), "Looking for duplicates", count))
            while batch := list(islice(new, _BATCH)):
                db.execute("BEGIN IMMEDIATE")
                db.executemany("INSERT OR IGNORE INTO sketches VALUES (?, ?)", batch)
                db.execute("COMMIT")
        yield from db.execute("SELECT page, sketch FROM sketches WHERE length(sketch)")


def _sketch_pages(job: Job, after: int) -> Iterator[tuple[int, bytes]]:
    files = (
        (page.id, File(page.url, content, page.content_type))
        for page, content in job.pages_with_content(after)
    )
    with Pool(_sketcher, timeout=MAX_SECONDS, batch=20) as pool:
        for (number, _), future in pool.stream(files):
            yield number, b"" if future.exception() else future.result()


def _sketcher() -> Callable[[tuple[int, File]], bytes]:
    return _sketch


def _sketch(task: tuple[int, File]) -> bytes:
    """Of the text outside menus, which takes a tenth of the time of the main text."""
    document = read_document(task[1])
    hashes = shingles(" ".join(block.text for block in document.blocks[bool(document.title) :]))
    if not len(hashes):
        return b""
    return np.array([(hashes * factor).min() >> np.uint64(24) for factor in _FACTORS]).astype("<u2").tobytes()
