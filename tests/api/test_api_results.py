"""The example runs, and what it leaves is read through the API."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from pathlib import Path

import pyarrow.parquet
import pytest
from forking import ForkedProcess

import tucuxi_scrapy as api
from tucuxi_scrapy.api.values import in_python_terms
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.relevance.log_odds import to_score

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = ForkedProcess([sys.executable, EXAMPLES / "python_api.py"], cwd=folder, text=True, **pipes)
    printed, errors = process.communicate(timeout=600)
    assert (process.returncode, errors) == (0, "")
    [made] = (folder / "jobs").iterdir()
    return printed, api.open_job(made / "birds")


def test_the_example_and_its_job(example, tmp_path):
    """One test, so that parallel workers run the example once."""
    printed, job = example
    pages = job.table("pages").rows()
    relevant = [page for page in pages if page["relevant"]]
    # A page arrives with its score among the pages so far, so one that is in doubt may change sides.
    arrived = re.findall(r"(?m)^  \d\.\d\d  (.+)", printed)
    clear, possible = ({page["title"] for page in pages if page["score"] > least} for least in (0.95, 0.1))
    assert len(set(arrived)) == len(arrived)
    assert {"The barn owl | Marsh and Cliff"} < clear <= set(arrived) <= possible
    assert re.search(r"How do herons feed\? \S+/heron.html\n  A heron hunts", printed)
    assert "'capital': 'Madrid', 'population': '48,000,000', '_doubts': []" in printed
    assert "[{'capital': 'Brussels', 'population': 11800000}, {'capital': 'Ottawa'" in printed
    assert repr(job) == f"<Job birds: finished, {len(pages)} pages, {len(relevant)} relevant>"

    # Every form of a table has the same rows.
    texts = job.table("texts", relevant=True, columns=["url", "markdown"])
    assert job.export("texts", tmp_path / "t.parquet", relevant=True, columns=["url", "markdown"]) == len(
        relevant
    )
    assert texts.to_arrow() == pyarrow.parquet.read_table(tmp_path / "t.parquet")
    assert texts.to_pandas().to_dict("records") == texts.to_arrow().to_pylist() == list(texts)
    assert job.table("pages", since=datetime.now(UTC)).to_arrow().shape == (0, len(pages[0]))
    assert api.open_job([job, job.folder]).table("pages").rows() == pages
    assert job.export_documents(tmp_path / "documents") == len(list((tmp_path / "documents").rglob("*.md")))

    # A topic scores a page as the crawl did before its neighbours counted, from any thread.
    topic = api.Topic(EXAMPLES / "birds.txt")
    with Jobs(job.folders) as jobs, ThreadPoolExecutor(4) as threads:
        html = dict(jobs.html_pages())
        scores = list(threads.map(topic.score_html, [html[page["url"]] for page in pages]))
        alone = [to_score(jobs.jobs[0].features(page["url"]).log_odds) for page in pages]
    assert scores == [
        api.Score(pytest.approx(score, abs=1e-4), score >= 0.5, page["concepts"], page["language"])
        for page, score in zip(pages, alone, strict=True)
    ]
    assert job.passages(topic, top=1)[0].url in {page["url"] for page in relevant}
    assert job.export_texts(tmp_path / "texts", relevant=True) == len(relevant)

    verdicts = {page["url"]: page["relevant"] for page in pages}
    answers = {url: not verdicts[url] for url in job.pages_to_judge(2)}
    assert job.judge(answers) == 2
    assert answers.items() < {page["url"]: page["relevant"] for page in job.table("pages")}.items()


@pytest.fixture
def writer(tmp_path):
    with JobWriter(tmp_path / "job") as writer:
        writer.commit()
        yield writer


def add_page(writer, url, **more):
    writer.add_page({"url": url, "status": 200, "depth": 0, "fetched_at": "", **more})
    writer.commit()


def test_a_table_is_current_and_moves_between_threads(writer, monkeypatch):
    monkeypatch.chdir(writer.folder.parent)
    monkeypatch.setenv("HOME", str(writer.folder.parent))
    table = api.open_job("job", "~/job").table("pages")
    monkeypatch.chdir("/")
    assert table.rows() == []
    add_page(writer, "http://a.test/", extra={"words": 2**60 + 1})
    add_page(writer, "http://b.test/")
    rows = iter(table)
    with ThreadPoolExecutor(1) as thread:
        assert [thread.submit(next, rows).result(), *rows] == table.rows()
    assert table.to_pandas()["words"].fillna(0).tolist() == [2**60 + 1, 0]


def test_typed_records_hold_python_values(writer):
    writer.set_fact("fields", {"born": False})
    writer.add_records("http://a.test/", [{"_url": "http://a.test/", "born": "3 March 2021", "_doubts": []}])
    add_page(writer, "http://a.test/", language="en")
    table = api.open_job(writer.folder).table("records", types={"born": "date"}, columns="born")
    assert table.rows() == table.to_arrow().to_pylist() == [{"born": date(2021, 3, 3)}]


@pytest.mark.parametrize(("extra", "library"), [("pandas", "pandas"), ("arrow", "pyarrow")])
def test_a_table_without_its_extra_says_what_to_install(writer, monkeypatch, extra, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(api.TucuxiError, match=rf"pip install '\.\[{extra}\]'"):
        getattr(api.open_job(writer.folder).table("pages"), f"to_{extra}")()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda job: api.open_job(job.folder / "nothing"), "is not a job"),
        (lambda job: api.open_job([]), "No job was named"),
        (lambda job: job.table("page"), "There is no table 'page'"),
        (lambda job: job.table("warc"), "write it with export"),
        (lambda job: job.table("pages", relevent=True), "There is no option 'relevent'"),
        (lambda job: job.table("pages", chunk_size=500), "^chunk_size is for the table `chunks`"),
        (lambda job: job.table("pages", columns=["nothing"]).rows(), "has no column 'nothing'"),
        (lambda job: job.passages("herons", top=0), "Cannot give 0 passages"),
        (lambda job: api.Topic(Path("birds")), "There is no file birds"),
        (lambda job: api.Topic("bird", treshold=0.3), "use threshold"),
        (lambda job: api.crawl("plain", seeds=["http://a.test/", float("nan")]), "seeds cannot hold"),
        (lambda job: api.crawl("plain", settings={"A": object()}), r"settings\['A'\] cannot be"),
        (lambda job: api.crawl(type("Own", (), {"__module__": "__main__"})), "a module of its own"),
        (lambda job: api.learn([{"html": "<p>a</p>", "records": [{"x": "b"}]}]), r"marks\[0\]"),
        (lambda job: api.learn([]), "marks no value"),
    ],
)
def test_a_mistake_is_one_sentence(writer, call, message):
    with pytest.raises(api.InputError, match=message):
        call(api.open_job(writer.folder))


def test_messages_name_keywords_and_leave_urls_alone():
    said = "Add -a content=true, -a measure=cohesion or -s REDIS_URL=… for http://a.test/--key."
    assert in_python_terms(said) == (
        'Add content=True, measure="cohesion" or settings={"REDIS_URL": …} for http://a.test/--key.'
    )


@pytest.mark.parametrize(
    ("given", "terms"),
    [
        (["term", "birds, wild", "-crane (machine)", "nest^2"], ["term", "birds wild", "-crane", "nest"]),
        (["node.js"], ["node.js"]),
        (["The birds that live in the marsh"], ["the birds that live in the marsh"]),
    ],
)
def test_each_member_of_a_list_is_one_term(given, terms):
    assert sorted(api.Topic(given, measure="cohesion").terms) == sorted(terms)


def test_a_topic_takes_a_measure_of_ones_own(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "plugins")
    topic = api.Topic(
        ["bird", "nest"], measure="title", settings={"TUCUXI_MEASURES": {"title": "myplugins.TitleScorer"}}
    )
    assert topic.score("A nest.", title="A bird", language="en") == api.Score(0.5, True, ["bird"], "en")


def test_a_wrapper_is_learned_from_given_html(tmp_path):
    def book(title, year):
        return f'<h1>{title}</h1><p>Year: <b>{year}</b></p><p>Get: <a href="/{year}.pdf">file</a></p>'

    books = {"Emma": 1815, "Middlemarch": 1871, "Ulysses": 1922}
    marks = (
        {"html": book(title, year), "records": [{"title": title, "year": year, "file": f"/{year}.pdf"}]}
        for title, year in books.items()
    )
    api.learn(marks).save(tmp_path / "books.json")
    wrapper = api.Wrapper.load(tmp_path / "books.json")
    assert wrapper.extract(book("Dracula", 1897), "http://a.test/d") == [
        {
            "_url": "http://a.test/d",
            "title": "Dracula",
            "year": "1897",
            "file": "http://a.test/1897.pdf",
            "_doubts": [],
        }
    ]
    with pytest.warns(UserWarning, match="gave no records; if its site has changed"):
        assert wrapper.extract("<table><tr><td>Middlemarch<td>1871<td>/1871.pdf</table>") == []


def test_importing_the_package_loads_nothing_else():
    code = "import sys, json, tucuxi_scrapy; print(json.dumps([m for m in sys.modules if 'scrapy' in m]))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert {name for name in loaded if "editable" not in name} == {
        "tucuxi_scrapy",
        "tucuxi_scrapy.errors",
        "tucuxi_scrapy.version",
    }
    assert all(hasattr(api, name) for name in api.__all__)
