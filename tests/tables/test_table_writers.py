import csv
import json
import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.tables import arrow
from tucuxi_scrapy.tables.writers import WRITERS, write_rows

COLUMNS = {"url": str, "status": int, "score": float, "relevant": bool, "concepts": list[str]}
ROWS = [
    {"url": "http://a.test/é", "status": 200, "score": -0.5, "relevant": True, "concepts": ["owl", "wren"]},
    dict.fromkeys(COLUMNS),
]
READERS = {
    ".jsonl": lambda path: [json.loads(line) for line in path.read_text("utf-8").splitlines()],
    ".json": lambda path: json.loads(path.read_bytes()),
    ".parquet": lambda path: pq.read_table(path).to_pylist(),
}


@pytest.mark.parametrize("extension", READERS)
@pytest.mark.parametrize("rows", [ROWS, []])
def test_typed_formats_read_back(tmp_path, extension, rows):
    path = tmp_path / "new" / f"pages{extension.upper()}"
    assert write_rows(iter(rows), path, COLUMNS) == len(rows)
    assert READERS[extension](path) == rows


@pytest.mark.parametrize("extension", READERS)
def test_values_that_no_format_can_hold(tmp_path, extension):
    path = tmp_path / f"t{extension}"
    write_rows([{"a": "\ud800\u2028\x85", "b": float("nan"), "other": 1}], path, {"a": str, "b": float})
    assert READERS[extension](path) == [{"a": "\ufffd\u2028\x85", "b": None}]


@pytest.mark.parametrize(("name", "delimiter"), [("t.csv", ","), ("t.tsv", "\t")])
def test_delimited_files_suit_a_spreadsheet(tmp_path, name, delimiter):
    write_rows([ROWS[0], {"url": "=1+1"}], tmp_path / name, {**COLUMNS, "@x": str})
    assert list(csv.reader((tmp_path / name).read_text("utf-8").splitlines(), delimiter=delimiter)) == [
        ["\ufeffurl", "status", "score", "relevant", "concepts", "'@x"],
        ["http://a.test/é", "200", "-0.5", "true", "owl | wren", ""],
        ["'=1+1", "", "", "", "", ""],
    ]


def test_an_empty_table_keeps_its_columns(tmp_path):
    for extension in WRITERS:
        write_rows([], tmp_path / f"t{extension}", COLUMNS)
    assert (tmp_path / "t.csv").read_text("utf-8-sig") == ",".join(COLUMNS) + "\n"
    assert pq.read_schema(tmp_path / "t.parquet").names == list(COLUMNS)
    assert ElementTree.parse(tmp_path / "t.xml").getroot().tag == "items"


def test_xml_has_an_element_for_each_value(tmp_path):
    write_rows([{**ROWS[0], "2 b": "<\r\0"}, {}], tmp_path / "t.xml", {**COLUMNS, "2 b": str})
    full, empty = ElementTree.parse(tmp_path / "t.xml").getroot()
    assert [value.text for value in full.find("concepts")] == ["owl", "wren"]
    assert (full[-1].get("name"), full[-1].text) == ("2 b", "<\r\ufffd")
    assert len(empty) == 0


@settings(max_examples=40)
@given(st.dictionaries(st.text(), st.text(st.characters(exclude_categories=())), max_size=4))
def test_xml_is_always_well_formed(tmp_path, row):
    write_rows([row], tmp_path / "t.xml", dict.fromkeys(row, str))
    assert len(ElementTree.parse(tmp_path / "t.xml").find("item")) == len(row)


@pytest.mark.parametrize("extension", WRITERS)
def test_rows_are_not_held_in_memory(tmp_path, monkeypatch, extension):
    monkeypatch.setattr(arrow, "BATCH_BYTES", 100_000)
    path = tmp_path / f"t{extension}"
    write_rows(ROWS, path, COLUMNS)  # Loads the libraries.
    tracemalloc.start()
    count = write_rows(({"text": str(n) * 5000} for n in range(100, 400)), path, {"text": str})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 300
    assert peak < 1_000_000


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_gets_json_lines(capfd, name):
    write_rows(ROWS, Path(name), COLUMNS)
    assert [json.loads(line) for line in capfd.readouterr().out.splitlines()] == ROWS


def test_a_pipe_is_written_directly(tmp_path):
    pipe = tmp_path / "t.jsonl"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(READERS[".jsonl"], pipe)
        write_rows(ROWS, pipe, COLUMNS)
    assert received.result() == ROWS


def test_a_failure_leaves_the_old_file(tmp_path):
    def failing():
        yield ROWS[0]
        raise KeyboardInterrupt

    path = tmp_path / "t.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_rows(failing(), path, COLUMNS)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_permissions_and_links_are_as_after_an_ordinary_write(tmp_path):
    plain, new, private, link = (tmp_path / f"{name}.json" for name in ("plain", "new", "private", "link"))
    plain.touch()
    private.touch(0o600)
    link.symlink_to(private)
    write_rows(ROWS, new, COLUMNS)
    write_rows(ROWS, link, COLUMNS)
    assert new.stat().st_mode == plain.stat().st_mode
    assert private.stat().st_mode & 0o777 == 0o600
    assert json.loads(private.read_bytes()) == ROWS


@pytest.mark.parametrize(
    ("name", "message"),
    [("t.xls", r"\.jsonl, .*\.xml"), ("folder.csv", "is a folder"), ("file/t.csv", "another folder")],
)
def test_a_bad_path_is_explained(tmp_path, name, message):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        write_rows(ROWS, tmp_path / name, COLUMNS)


@settings(max_examples=25, deadline=None)
@given(st.lists(st.none() | st.lists(st.none() | st.text(), max_size=3), max_size=6))
def test_parquet_keeps_lists_across_batches(tmp_path, values):
    rows = [{"list": value} for value in values]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrow, "BATCH_BYTES", 200)
        write_rows(rows, tmp_path / "t.parquet", {"list": list[str]})
    assert pq.read_table(tmp_path / "t.parquet").to_pylist() == rows


@pytest.mark.parametrize("error", [InputError, KeyboardInterrupt])
def test_an_error_halfway_through_parquet_keeps_its_type(tmp_path, monkeypatch, error):
    def rows():
        yield from ROWS * 3
        raise error

    monkeypatch.setattr(arrow, "BATCH_BYTES", 1)
    with pytest.raises(error):
        write_rows(rows(), tmp_path / "t.parquet", COLUMNS)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="only Linux has a device that is always full")
def test_parquet_on_a_full_disk_says_so(tmp_path):
    (tmp_path / "t.parquet").symlink_to("/dev/full")
    with pytest.raises(TucuxiError, match="No space left"):
        write_rows(({"number": n} for n in range(20_000)), tmp_path / "t.parquet", {"number": int})
