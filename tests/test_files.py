import pytest

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.files import read_text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n",
        "é",
        "£5",
        "sì,no",
        "città\nperché",
        "呈痪净谎 8.99",
        "café, tea, milk\0",
        '<meta charset="koi8-r">é',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, caplog, text, encoding):
    caplog.set_level("DEBUG")
    saved = text.encode(encoding, "replace")
    (tmp_path / "file").write_bytes(saved)
    assert read_text(tmp_path / "file") == saved.decode(encoding)
    assert caplog.messages == []


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-32-be"])
def test_a_big_endian_file_is_known_by_its_byte_order_mark(tmp_path, encoding):
    (tmp_path / "file").write_bytes("\ufeffperché".encode(encoding))
    assert read_text(tmp_path / "file") == "perché"


def test_a_binary_file_is_refused(tmp_path):
    (tmp_path / "file").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0")
    with pytest.raises(InputError, match="not a text file"):
        read_text(tmp_path / "file")
