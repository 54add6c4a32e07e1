"""A job's fragments and their inverted index.

A term's postings are arrays, one for each batch of pages, so that a word that is in every fragment costs
milliseconds. FTS5 ranks row by row, and has no weights for a query's terms.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from struct import Struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.embedding.tokens import TokenTable
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.lexicon.detection import detect_language
from tucuxi_scrapy.passages.fragments import Anchors, fragments_of
from tucuxi_scrapy.passages.terms import MAX_LETTERS, language, word_vectors, words_of
from tucuxi_scrapy.texts.model import PageText

VERSION = 4  # raise it with the embedding model too, whose vectors it holds
SCHEMA = """
CREATE TABLE fragments (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, title TEXT, language TEXT NOT NULL, anchors TEXT NOT NULL,
    headings TEXT NOT NULL, text TEXT NOT NULL, page INT NOT NULL
);
CREATE TABLE batches (last_page INTEGER PRIMARY KEY, fragments INT NOT NULL, terms INT NOT NULL);
CREATE TABLE languages (code TEXT PRIMARY KEY);
CREATE TABLE postings (language TEXT, term TEXT, batch INT, entries BLOB NOT NULL);
CREATE TABLE words (language TEXT, word TEXT, count INT NOT NULL, PRIMARY KEY (language, word)) WITHOUT ROWID;
CREATE TABLE vocabularies (language TEXT PRIMARY KEY, last_page INT, words TEXT, vectors BLOB);
CREATE INDEX by_term ON postings (language, term, batch)
"""
BATCH = 4_000  # pages
BATCH_CHARACTERS = 20_000_000
MAX_TITLE = 300
MAX_VOCABULARY = 50_000  # words of a language that can be found by their meaning
POSTING = np.dtype([("fragment", "<u4"), ("count", "<u2"), ("length", "<u2")])
_pack = Struct("<IHH").pack

Postings = NDArray[Any]


class StoredFragment(NamedTuple):
    url: str
    title: str | None
    language: str
    anchors: Anchors
    headings: tuple[str, ...]
    text: str


class PassageIndex:
    """Fragments are numbered from 0. What others add later is not seen until the next `add`."""

    def __init__(self, job: Database) -> None:
        self._db = open_derived(job, "passages", SCHEMA, VERSION)
        self._read_totals()

    def close(self) -> None:
        self._db.close()

    def add(self, pages: Iterable[PageText]) -> None:
        """Pages come in the order of their ids."""
        pages = iter(pages)
        while batch := _next_batch(pages):
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                self._read_totals()  # another process may have been first
                if new := [page for page in batch if page.page > self.last_page]:
                    self._write(new)
            self._read_totals()

    def postings(self, code: str, term: str) -> Postings:
        query = "SELECT entries FROM postings WHERE language = ? AND term = ? AND batch <= ?"
        rows = self._db.execute(query, [code, term, self.last_page])
        return np.frombuffer(b"".join(entries for (entries,) in rows), POSTING)

    def fragment(self, number: int) -> StoredFragment:
        query = f"SELECT {', '.join(StoredFragment._fields)} FROM fragments WHERE id = ?"
        url, title, code, stored, headings, text = self._db.execute(query, [number]).fetchone()
        anchors = tuple((place, anchor) for place, anchor in json.loads(stored))
        return StoredFragment(url, title, code, anchors, tuple(headings.splitlines()), text)

    def page_of(self, number: int) -> int:
        return int(self._db.execute("SELECT page FROM fragments WHERE id = ?", [number]).fetchone()[0])

    def vocabulary(self, code: str, table: TokenTable) -> tuple[list[str], NDArray[np.int8]]:
        """A language's commonest words and their vectors, which are made on first use after an `add`."""
        query = "SELECT words, vectors FROM vocabularies WHERE language = ? AND last_page >= ?"
        if row := self._db.execute(query, [code, self.last_page]).fetchone():
            words = row[0].split()
            return words, np.frombuffer(row[1], np.int8).reshape(len(words), -1)
        query = "SELECT word FROM words WHERE language = ? ORDER BY count DESC, word LIMIT ?"
        if not (words := [word for (word,) in self._db.execute(query, [code, MAX_VOCABULARY])]):
            return [], np.zeros((0, 0), np.int8)
        vectors = (word_vectors(table, words) * np.iinfo(np.int8).max).round().astype(np.int8)
        row = code, self.last_page, " ".join(words), vectors.tobytes()
        self._db.execute("INSERT OR REPLACE INTO vocabularies VALUES (?, ?, ?, ?)", row)
        return words, vectors

    def _read_totals(self) -> None:
        totals = self._db.execute("SELECT max(last_page), sum(fragments), sum(terms) FROM batches").fetchone()
        self.last_page, self.size, self.terms = (int(total or 0) for total in totals)
        self.languages: list[str] = [code for (code,) in self._db.execute("SELECT code FROM languages")]

    def _write(self, pages: list[PageText]) -> None:
        postings: dict[str, dict[str, bytearray]] = defaultdict(lambda: defaultdict(bytearray))
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        number, total, batch = self.size, 0, pages[-1].page
        for page in pages:
            code = detect_language((paragraph.text for paragraph in page.paragraphs), page.language)
            title, entries = page.title and page.title[:MAX_TITLE], postings[code]
            for headings, anchors, text in fragments_of(page):
                row = number, page.url, title, code, json.dumps(anchors), "\n".join(headings), text, page.page
                self._db.execute("INSERT INTO fragments VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
                words = [*words_of(text), *set(words_of(" ".join([title or "", *headings])))]
                counts[code].update(words)
                terms = list(map(language(code).term, words))
                length = len(terms)
                for term, count in Counter(terms).items():
                    entries[term] += _pack(number, count, length)
                number, total = number + 1, total + length
        for code, entries in postings.items():
            self._write_postings(code, batch, entries)
            self._count_words(code, counts[code])
        self._db.execute("INSERT INTO batches VALUES (?, ?, ?)", [batch, number - self.size, total])

    def _write_postings(self, code: str, batch: int, entries: dict[str, bytearray]) -> None:
        self._db.execute("INSERT OR IGNORE INTO languages VALUES (?)", [code])
        rows = ((code, term, batch, entries[term]) for term in sorted(entries))
        self._db.executemany("INSERT INTO postings VALUES (?, ?, ?, ?)", rows)

    def _count_words(self, code: str, counts: Counter[str]) -> None:
        rows = ((code, w, counts[w]) for w in sorted(counts) if w.isalpha() and len(w) <= MAX_LETTERS)
        self._db.executemany(
            "INSERT INTO words VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            rows,
        )


def _next_batch(pages: Iterable[PageText]) -> list[PageText]:
    batch, characters = [], 0
    for page in islice(pages, BATCH):
        batch.append(page)
        characters += sum(len(paragraph.text) for paragraph in page.paragraphs)
        if characters > BATCH_CHARACTERS:
            break
    return batch
