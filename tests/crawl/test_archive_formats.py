"""Which body a job gets from archives of every format, and from their odd records."""

import gzip
import struct
import tracemalloc
import zipfile
from contextlib import closing
from types import SimpleNamespace

import pytest
from foreign_records import EARLY, LATE, LATEST, A, chunked, head, packed, record
from hypothesis import example, given
from hypothesis import strategies as st

from tucuxi_scrapy.crawling.archive import import_indexer
from tucuxi_scrapy.crawling.archive.import_index import ImportIndex
from tucuxi_scrapy.crawling.archive.reading import WarcRecord
from tucuxi_scrapy.crawling.archive.records import digest
from tucuxi_scrapy.crawling.archive.responses import response_in
from tucuxi_scrapy.crawling.archive.sources import find_warc_files, unpack
from tucuxi_scrapy.crawling.archive.unpacking import zstd
from tucuxi_scrapy.errors import InputError

BODIES = {f"{A}/{n}": b"<p>Bird %d has feathers.</p>\n" % n * (1 + 3000 * (n == 1)) for n in range(3)}


def capture(body, date=EARLY, url=f"{A}/", status=200, **more):
    return record("response", url, head(status) + body, date, Payload_Digest=digest(body), **more)


def revisit(body, block=b"", **more):
    return record("revisit", f"{A}/", block, LATEST, Payload_Digest=digest(body), **more)


def finished(steps):
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def read(folder, content):
    """Each page's body and date, and where files are damaged."""
    (path := folder / "archive").write_bytes(content)
    with closing(ImportIndex(SimpleNamespace(folder=folder))) as index:
        files = [finished(unpack(file, folder)) for file in find_warc_files(str(path)).sources]
        for file in files:
            finished(index.files.add(file))
        finished(index.files.finish())
        best = [index.latest(each.url) for batch in index.page_urls() for each in batch]
        return SimpleNamespace(
            bodies={each.url: index.original_of(each).read(2**20).body for each in best},
            dates=[each.date for each in best],
            truncated=[index.original_of(each).truncated for each in best],
            damage=[offset for file in files if (offset := index.files.damaged_at(file)) is not None],
        )


@pytest.mark.parametrize("pack", [zstd.compress, gzip.compress, bytes])
def test_a_long_record_is_indexed_in_steps_and_again_after_a_stop(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(import_indexer, "STEP_SECONDS", -1)
    content = pack(capture(b" " * 2**22)) + pack(capture(b"<p>Owl</p>", url=f"{A}/owl"))
    (path := tmp_path / "archive").write_bytes(content)
    [file] = find_warc_files(str(path)).sources
    with closing(ImportIndex(SimpleNamespace(folder=tmp_path))) as index:
        next(index.files.add(file))
        assert index.latest(f"{A}/") is None
        assert len(list(index.files.add(file))) > 60
        assert [each.url for batch in index.page_urls() for each in batch] == [f"{A}/", f"{A}/owl"]
        assert index.files.damaged_at(file) is None


def arc(version):
    more = " 200 - - 0 a.arc" * (version == 2)
    about = f"{version} 0 Tests\nURL IP-address Archive-date Content-type Archive-length\n".encode()
    blocks = {"filedesc://a.arc": about, "dns:a.test": b"a.test. 60 IN A 192.0.2.1"}
    blocks |= {url: head() + body for url, body in BODIES.items()}
    return [
        f"{url} 192.0.2.1 20190301100000 text/html{more} {len(block)}\n".encode() + block + b"\n"
        for url, block in blocks.items()
    ]


def skippable(magic, content):
    return struct.pack("<II", magic, len(content)) + content


def with_dictionary(pack):
    samples = [capture(b"<p>Sample %d</p>" % n, url=f"{A}/{n}") for n in range(200)]
    dictionary = zstd.train_dict(samples, 2000)
    frames = (zstd.compress(each, zstd_dict=dictionary) for each in RECORDS)
    return skippable(0x184D2A5D, pack(dictionary.dict_content)) + b"".join(frames)


def wacz(folder, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path := folder / "a.wacz", "w", compression) as file:
        for name, content in members.items():
            file.writestr(f"archive/{name}", content)
    return path


RECORDS = [capture(body, url=url) for url, body in BODIES.items()]
FORMATS = {
    "arc": b"".join(arc(1)),
    "arc, version 2": b"".join(arc(2)),
    "arc.gz": packed(*arc(1)),
    "arc.gz, as a whole": gzip.compress(b"".join(arc(1))),
    "warc.gz, as a whole": gzip.compress(b"".join(RECORDS)),
    "warc.zst": b"".join(map(zstd.compress, RECORDS)),
    "warc.zst, as a whole": zstd.compress(b"".join(RECORDS)),
    "two frames a record": b"".join(zstd.compress(r[:99]) + zstd.compress(r[99:]) for r in RECORDS),
    "extension frames": b"".join(zstd.compress(r) + skippable(0x184D2A50, b"index") for r in RECORDS),
    "dictionary": with_dictionary(bytes),
    "compressed dictionary": with_dictionary(zstd.compress),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_pages(tmp_path, name):
    found = read(tmp_path, FORMATS[name])
    assert (found.bodies, found.damage) == (BODIES, [])
    assert set(found.dates) == {"2019-03-01T10:00:00.000000+00:00"}


@pytest.mark.parametrize("name", ["arc", "arc.gz", "warc.gz, as a whole", "warc.zst", "dictionary"])
def test_a_file_that_is_cut_short_gives_its_whole_records(tmp_path, name):
    found = read(tmp_path, FORMATS[name][:-25])
    assert list(found.bodies) == list(BODIES)[:2]
    assert len(found.damage) == 1


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_useless_member_is_named_and_spoils_no_other(tmp_path, compression):
    members = {"0.warc.gz": b"", "1.warc.gz": packed(*RECORDS[:1]), "2.warc": b"".join(RECORDS[1:])}
    path = wacz(tmp_path, members, compression)
    [sentence] = find_warc_files(str(path)).skipped.values()
    assert sentence.startswith(f"archive/0.warc.gz in {path} is empty")
    assert read(tmp_path, path.read_bytes()).bodies == BODIES


def test_a_folders_archives_are_read_or_named(tmp_path):
    files = {"a.arc": FORMATS["arc"], "b.warc.zst": FORMATS["warc.zst"], "c.warc.gz.open": packed(*RECORDS)}
    for name, content in (files | dict.fromkeys(["d.warc.xz", "e.tar", "a.cdx", "notes.txt"], b"?")).items():
        (tmp_path / name).write_bytes(content)
    sources, skipped = find_warc_files(str(tmp_path))
    assert [source.path.name for source in sources] == list(files)
    assert [uri.rpartition("/")[2] for uri in skipped] == ["d.warc.xz", "e.tar"]


OLD, NEW = capture(b"old"), capture(b"new", LATE)
CUT = capture(b"cu", LATE, Truncated="length")
CHOICES = {
    "a revisit with no block": ([OLD, NEW, revisit(b"old")], b"old"),
    "one with headers": ([OLD, NEW, revisit(b"old", head())], b"old"),
    "one before its original": ([revisit(b"old"), NEW, OLD], b"old"),
    "one of another URL": ([NEW, capture(b"far", url=f"{A}/far"), revisit(b"far")], b"far"),
    "one that names a date": ([OLD, NEW, revisit(b"another algorithm", Refers_To_Date=EARLY)], b"old"),
    "one marked as truncated": ([OLD, NEW, revisit(b"old", head(), Truncated="length")], b"old"),
    "a 304": ([OLD, NEW, capture(b"", LATEST, status=304)], b"new"),
    "whole, then truncated": ([OLD, CUT], b"old"),
    "whole, then broken off": ([OLD, capture(b"cu", LATE, Truncated="disconnect")], b"old"),
    "whole, then a first segment": ([OLD, capture(b"cu", LATE, Segment_Number=1)], b"old"),
    "whole, then a revisit of a truncated one": ([OLD, CUT, revisit(b"cu")], b"old"),
    "an error, then truncated": ([capture(b"gone", status=404), CUT], b"cu"),
}


@pytest.mark.parametrize("name", CHOICES)
def test_the_best_capture_gives_the_body(tmp_path, name):
    records, body = CHOICES[name]
    found = read(tmp_path, packed(*records))
    assert found.bodies[f"{A}/"] == body
    assert any(found.truncated) == (body == b"cu")


@pytest.mark.parametrize(
    ("date", "meant"),
    [
        ("2019", "2019-01-01T00:00:00.000000"),
        ("2019-03", "2019-03-01T00:00:00.000000"),
        ("2019-03-02", "2019-03-02T00:00:00.000000"),
        ("2019-03-02T10:20Z", "2019-03-02T10:20:00.000000"),
        ("2019-03-02T10:20+01:00", "2019-03-02T09:20:00.000000"),
        ("2019-03-02T10:20:30.123456789Z", "2019-03-02T10:20:30.123456"),
        ("20190302102030", "2019-03-02T10:20:30.000000"),
    ],
)
def test_a_date_of_any_precision_is_no_damage(tmp_path, date, meant):
    found = read(tmp_path, capture(b"page", date))
    assert (found.dates, found.damage) == ([f"{meant}+00:00"], [])


def body_of(stored, **fields):
    block = head(200, "Transfer-Encoding: chunked") + stored
    return response_in(WarcRecord({"warc-type": "response"} | fields, block, len(block), 0, 0)).body


LINES = st.sampled_from([b"0", b"1", b"a", b"12", b"2019", b"face", b"bad; idea", b"", b"<p>A bird.</p>"])


@given(st.lists(LINES, max_size=6), st.sampled_from([b"\n", b"\r\n"]))
@example([b"0"], b"\r\n")
def test_a_body_is_whole_whether_or_not_it_is_still_in_chunks(lines, line_end):
    body = line_end.join([*lines, b"The last line is longer than any chunk that is named above."])
    assert body_of(body) == body_of(chunked(body)) == body


def test_chunks_that_break_off_give_what_came():
    assert body_of(b"4\r\nnest\r\n9\r\negg") == b"nestegg"
    assert body_of(b"9\r\negg", **{"warc-truncated": "time"}) == b"egg"


@pytest.mark.parametrize(
    ("start", "filling"),
    [(b"WARC/1.0\r\nA: ", b"a"), (b"WARC/1.0\r\n", b"A: b\r\n"), (capture(b"<p>Owl", url=f"{A}/owl"), b"\n")],
    ids=["a field", "fields", "blank lines"],
)
def test_a_record_that_goes_on_and_on_is_damage(tmp_path, start, filling):
    first = zstd.compress(capture(b"<p>Heron"))
    content = first + zstd.compress(start + filling * (2**24 // len(filling)))
    read(tmp_path, first)  # so that imports do not count
    tracemalloc.start()
    found, (_, peak) = read(tmp_path, content), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (found.bodies, found.damage) == ({f"{A}/": b"<p>Heron"}, [len(first)])
    assert peak < 2**23


def test_a_file_that_unpacks_out_of_all_proportion_is_refused_and_leaves_no_copy(tmp_path):
    with pytest.raises(InputError, match="unpacks to over"):
        read(tmp_path, zstd.compress(capture(b"<p>Heron") * 2 + bytes(2**27)))
    assert list(tmp_path.glob("*.unpacked")) == []
