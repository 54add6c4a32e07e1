"""`tucuxi read`, and `read()` in Python."""

import sys
import zipfile

import pytest
from harness import WITH_NAMES, Reply, page, redirect, robots

import tucuxi_scrapy as api
from tucuxi_scrapy.frontier.admission import INTERNAL

A = "http://a.test"
QUICK = ("-s", "DOWNLOAD_DELAY=0", "-s", "TUCUXI_PROCESSES=1")
ARTICLE = "<title>Owls</title><nav><a href=/>Home</a></nav><main><h2>Diet</h2><p>Owls eat voles.</p></main>"
MARKDOWN = "# Owls\n\n## Diet\n\nOwls eat voles."
PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 43>>stream
BT /F 8 Tf 20 700 Td (Terns migrate.) Tj ET
endstream endobj trailer<</Root 1 0 R>>"""
WORD = """<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:body><w:p><w:r><w:t>Swifts sleep aloft.</w:t></w:r></w:p></w:body></w:document>"""


def test_a_page_needs_no_data_and_leaves_nothing(web, tucuxi, tmp_path):
    web.pages[f"{A}/"] = Reply(ARTICLE)
    tucuxi.env["TUCUXI_DATA"] = str(tmp_path / "data")
    tucuxi.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = tucuxi.run("read", f"{A}/", *QUICK, forked=False)
    assert done.stdout == f"{MARKDOWN}\n"
    assert web.asked(robots=True) == [f"{A}/robots.txt", f"{A}/"]
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.stem != "job-key"] == []
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"scrapy", "aiohttp", "nltk", "onnxruntime", "playwright", "scipy"} == {"scrapy"}


def test_bad_sources_lose_no_other(web, tucuxi):
    web.pages = {
        f"{A}/robots.txt": robots("User-agent: *\nDisallow: /secret"),
        f"{A}/owls": Reply(ARTICLE),
        f"{A}/moved": redirect("/owls"),
        f"{A}/wall": page(text="One moment", headers={"cf-mitigated": "challenge"}),
        f"{A}/terns": Reply(PDF, headers={"Content-Type": "application/pdf"}),
        f"{A}/cut": Reply(PDF[:30], headers={"Content-Type": "application/pdf"}),
        f"{A}/app": Reply("<div id=app></div><script>app.innerText = 'An owl hunts by night.'</script>"),
    }
    bad = [f"{A}/{name}" for name in ("gone", "secret", "cut", "wall")]
    done = tucuxi.run("read", f"{A}/app", *bad, f"{A}/terns", f"{A}/moved", f"{A}/owls", *QUICK, status=1)
    assert done.stdout == (
        f"<!-- {A}/app -->\n\nAn owl hunts by night.\n\n<!-- {A}/terns -->\n\n<!-- page 1 -->\n\n"
        f"Terns migrate.\n\n<!-- {A}/owls -->\n\n{MARKDOWN}\n\n<!-- {A}/owls -->\n\n{MARKDOWN}\n"
    )
    errors = [line for line in done.stderr.splitlines() if line.startswith("Could not")]
    for url, error, cause in zip(bad, errors, ["404", "robots.txt", "whole", "challenge"], strict=True):
        assert url in error
        assert cause in error
    assert f"{A}/secret" not in web.asked()


def test_saved_files(tucuxi, tmp_path):
    files = {
        "page.HTM": ARTICLE.encode("utf-16"),
        "terns.pdf": PDF,
        "notes.txt": "Héron \x1b[2Jcendré".encode(),
        "photo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "empty.html": b"",
    }
    for name, body in files.items():
        (tmp_path / name).write_bytes(body)
    with zipfile.ZipFile(tmp_path / "swifts.docx", "w") as word:
        word.writestr("word/document.xml", WORD)
    done = tucuxi.run("read", "missing.html", *files, "swifts.docx", ".", *QUICK, status=2)
    for text in (MARKDOWN, "Terns migrate.", "Héron", "Swifts sleep aloft."):
        assert text in done.stdout
    assert "\x1b" not in done.stdout
    missing, photo, empty, _folder = done.stderr.splitlines()
    assert missing.startswith("missing.html is neither")
    assert photo.startswith("photo.png has no text")
    assert empty.startswith("empty.html has no text")


def test_a_named_host_that_resolves_to_a_private_address_can_be_refused(web, tucuxi):
    del tucuxi.env["http_proxy"]
    words = ["read", f"http://inside.test:{web.server_port}/", web.origin, "-s", "TUCUXI_PUBLIC_ONLY=1"]
    done = tucuxi.run("-c", WITH_NAMES, *words, program=sys.executable, forked=True, status=1)
    assert done.stderr.count(INTERNAL) == 2
    assert web.hits == []


def test_in_python(web, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    web.pages[url := f"{web.origin}/"] = Reply(ARTICLE)
    (saved := tmp_path / "owls.html").write_text(ARTICLE)
    assert api.read(saved) == MARKDOWN
    texts = api.read([url, f"{url}gone"], settings={"DOWNLOAD_DELAY": 0})
    assert texts[url] == MARKDOWN
    assert isinstance(texts[f"{url}gone"], api.TucuxiError)
    with pytest.raises(api.InputError, match="neither"):
        api.read(tmp_path / "missing.html")
