import pytest

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.marks.files import read_marks

RECORDS = [
    {"title": "Emma, or a novel", "by": ["Austen", "Anon"], "price": None},
    {"title": "Ivanhoe", "price": "1.50"},
]
ENTRY = """{"url": "http://a.test/", "records": [{"title": "Emma, or a novel", "by": ["Austen", "Anon"],
    "price": null}, {"title": " Ivanhoe", "price": 1.50}]}"""
SHEET = 'Page,title,by,price\nhttp://a.test/,"Emma, or a novel",Austen | Anon,NULL\n,Ivanhoe,,1.50\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("marks.jsonl", f"\ufeff# books\r\n\r\n{ENTRY}\r\n"),
        ("marks.json", f"[{ENTRY}]"),
        ("marks.csv", SHEET),
        ("marks.csv", f"My books,,,\n,,,\n{SHEET},,,\n"),
        (
            "marks.txt",
            "_url;title;by;price\nhttp://a.test/;Emma, or a novel;Austen | Anon;null\nhttp://a.test/;Ivanhoe;;1.50",
        ),
    ],
)
def test_every_way_to_save_the_marks_reads_alike(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    [mark] = read_marks(tmp_path / name)
    assert (mark.source, mark.url, mark.records) == ("http://a.test/", None, RECORDS)


def test_a_saved_page_is_found_beside_the_marks_and_keeps_its_address(tmp_path):
    (tmp_path / "marks.csv").write_text("page,file,url\nhttp://a.test/,saved.html,/emma\n")
    [mark] = read_marks(tmp_path / "marks.csv")
    assert mark[:3] == (str(tmp_path / "saved.html"), "http://a.test/", [{"url": "/emma"}])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{ENTRY}\n{{'url': 1}}", "line 3: this is not JSON"),
        (f'{ENTRY}\n{{"url": "http://b.test/"}}', "line 3: it names no page, or no records"),
        ('{"url": "a.html", "records": [{"price": {"euro": 1}}]}', "price is not text"),
        ('{"url": "a.html", "records": [{"_url": "x"}]}', "cannot be called"),
        ("title,price\nEmma,1", "no header row"),
        ("page,title\na.html,Emma, or a novel", "line 2: it has more cells"),
        ("page,title\na.html,", "marks no value"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, cause):
    (tmp_path / "marks").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_marks(tmp_path / "marks")
