from contextlib import closing

import pytest
import yaml
from harness import page

from tucuxi_scrapy.documents.markdown import file_name, render, render_page
from tucuxi_scrapy.documents.signs import SIGNS_VERSION, unpack_signs
from tucuxi_scrapy.documents.store import documents, entry_of
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.texts.extraction import main_text
from tucuxi_scrapy.texts.model import PageText
from tucuxi_scrapy.web.http.content import Content

A, B, C = (f"http://example.org/{name}" for name in "abc")


def add(folder, url, following, content=True):
    row = dict.fromkeys(["content_type", "language", "parent", "title"])
    body = f'<title>Part {url[-1]}</title><a rel="next" href="{following}">on</a>'.encode()
    with closing(JobWriter(folder)) as job:
        row |= {"url": url, "status": 200, "depth": 0, "fetched_at": "2020-01-01"}
        job.add_page(row, Content(b"", "utf-8", body, True) if content else None)
        job.commit()


def pages_of(*folders):
    with Jobs(folders) as jobs:
        return [row["pages"] for row in documents(jobs)]


def test_documents_follow_a_growing_job_and_span_jobs(tmp_path):
    one, other = tmp_path / "one", tmp_path / "other"
    add(one, B, C)
    assert pages_of(one) == [[B]]
    add(one, A, B)
    add(other, B, C)
    add(other, C, "/gone")
    assert pages_of(one, other) == [[A, B, C]]
    assert pages_of(one) == [[A, B]]
    with Jobs([one]) as jobs:
        assert entry_of(jobs, [B, C]) == {B: (A, "Part a")}


def test_a_job_without_content_is_refused(tmp_path):
    add(tmp_path, A, B, content=False)
    with pytest.raises(InputError, match="content=true"):
        pages_of(tmp_path)


def test_a_pages_headings_go_below_its_own():
    paragraphs = main_text(A, "<h1>Owls *</h1><h2>Barn</h2><p>It hunts voles.</p>").paragraphs
    blocks = list(render("<b>", [PageText(1, A, "T", None, paragraphs)]))
    assert blocks == ["# \\<b>", "## Owls \\*", f"<{A}>", "### Barn", "It hunts voles."]
    alone = list(render_page(PageText(1, A, "T", None, paragraphs), 1))
    assert alone == ["# Owls \\*", f"<{A}>", "## Barn", "It hunts voles."]


def test_file_names_are_safe_and_distinct():
    names = {file_name({"url": url, "title": "../Sovy: " + "ž" * 300}) for url in (A, B)}
    assert len(names) == 2
    assert all(name.startswith("sovy-ž") and len(name.encode()) < 255 for name in names)


def test_a_crawl_is_grouped_scored_and_written_as_markdown(web, tucuxi):
    first, second = f"{web.origin}/story", f"{web.origin}/story?page=2"
    web.pages[first] = page(second, text="The bird builds a nest of twigs and lines it with a feather.")
    web.pages[second] = page(text="Later the young bird leaves the nest.")
    tucuxi.crawl(first)
    with Job(tucuxi.folder / "job") as job:
        assert unpack_signs(job.signs(job.page(first).id, SIGNS_VERSION)).links == [second]
    [row] = tucuxi.export("documents")
    assert (row["url"], row["title"], row["pages"]) == (first, "Birds", [first, second])
    assert row["score"] > 0
    text = tucuxi.run("export", "job", "documents", "--url", second).stdout
    assert text.index("# Birds") < text.index("builds a nest") < text.index("leaves the nest")
    tucuxi.run("export", "job", "documents", "--folder", "books")
    [(_, head, body)] = [path.read_text().split("---\n", 2) for path in (tucuxi.folder / "books").iterdir()]
    fetched_at = next(row["fetched_at"] for row in tucuxi.export("pages") if row["url"] == first)
    details = {"url": first, "title": "Birds", "language": "en", "fetched_at": fetched_at}
    assert (yaml.safe_load(head), body) == (details | {"pages": [first, second]}, f"\n{text}")
    tucuxi.run("export", "job", "texts", "--folder", "pages")
    assert sorted(path.read_text().count("twigs") for path in (tucuxi.folder / "pages").iterdir()) == [0, 1]
    said = tucuxi.run("export", "job", "documents", "--folder", "pages").stderr
    assert "pages also holds 1 file from an earlier export" in said
