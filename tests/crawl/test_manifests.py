"""A manifest says how a job was made, holds no secret, and starts a crawl like it."""

import json
import random
from hashlib import sha256
from urllib.parse import quote_plus

import pytest
from harness import Reply, page, wait_until
from parsel import Selector

from tucuxi_scrapy.crawling.manifest.format import Manifest, read_manifest
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.export.manifest import build_manifest
from tucuxi_scrapy.operations.export.publishing import public_input
from tucuxi_scrapy.thesaurus.model import Concept, ExamplePage, Label, Thesaurus
from tucuxi_scrapy.version import __version__

TEXTS = ["Herons build a nest of sticks.", "The tax is due in May.", "Swallows migrate.", "Trains are late."]
NO_DELAY = "-s", "DOWNLOAD_DELAY=0"
URLS = [f"http://a.test/{number or ''}" for number in range(len(TEXTS))]


@pytest.fixture
def site(web):
    web.pages = {url: page(f"/{n + 1}", text=TEXTS[n], title=TEXTS[n]) for n, url in enumerate(URLS)}


def manifest_of(tucuxi, job="job"):
    tucuxi.run("export", job, "manifest", "-o", f"{job}.json")
    return json.loads((tucuxi.folder / f"{job}.json").read_text("utf-8"))


def digest(lines):
    return sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest()


def test_each_run_is_recorded_and_a_new_crawl_gives_the_same_corpus(site, web, tucuxi):
    topic = "How birds nest and migrate"
    (tucuxi.folder / "topic.txt").write_text(f"{topic}\n")
    first = {"thesaurus": "topic.txt", "measure": None, "exclude": "/private/*", "contact": "me@a.test"}
    tucuxi.crawl(f"{URLS[0]} -a.test/old/", max_pages=2, **first)
    tucuxi.run("crawl", "focused", "-a", "job=job", "-a", "max_pages=9")
    (tucuxi.folder / "judged.csv").write_text(f"url,relevant\n{URLS[3]},yes\n{URLS[2]},no\n")
    tucuxi.run("judge", "job", "judged.csv")
    tucuxi.run("crawl", "focused", "-a", "job=job", "-a", "refresh=all")
    tucuxi.run("rescore", "job", "-a", "threshold=0.4")

    made = manifest_of(tucuxi)
    runs = [(run["kind"], run["ending"], run["pages_added"], run["pages"]) for run in made["runs"]]
    assert runs == [
        ("crawl", "max_pages", 2, 2),
        ("crawl", "complete", 2, 4),
        ("refresh", "complete", 0, 4),
        ("rescore", "complete", 0, 4),
    ]
    assert made["runs"][2]["changes"]["unchanged"] == 4
    assert [run["arguments"].get("max_pages") for run in made["runs"]] == [2, 9, 9, None]
    assert made["topic"]["given"] == topic
    assert "feathers" in next(term["meaning"] for term in made["topic"]["terms"] if term["term"] == "bird")
    assert made["versions"]["tucuxi"] == __version__
    assert "@" in made["versions"]["embedding_model"]
    assert made["pages"]["urls_sha256"] == digest(URLS)
    with Job(tucuxi.folder / "job") as job:
        bodies = {stored.url: sha256(content.body) for stored, content in job.pages_with_content()}
    assert made["pages"]["bodies_sha256"] == digest(f"{url} {bodies[url].hexdigest()}" for url in URLS)

    tucuxi.run("report", "job", "-o", "report.html")
    opening = Selector((tucuxi.folder / "report.html").read_text("utf-8")).css("section")[0]
    words = " ".join(opening.css("::text").getall())
    for part in (topic, URLS[0], "2 pages that taught the scoring: 1 relevant", digest(URLS), "/private/*"):
        assert part in words
    assert "its limit of pages. Options: -a max_pages=2" in words
    assert "Options: -a threshold=0.4" in words
    assert [run["judgements"] for run in made["runs"]] == [0, 0, 2, 2]

    (tucuxi.folder / "topic.txt").unlink()
    web.hits.clear()
    for _ in range(2):  # the second finds nothing to do
        tucuxi.run("crawl", "focused", "-a", "manifest=job.json", "-a", "job=copy", *NO_DELAY)
    assert len(web.visits()) == 5
    assert not any("From" in hit.headers for hit in web.visits())
    tucuxi.run("crawl", "focused", "-a", "job=copy", "-a", "refresh=1")
    copy = manifest_of(tucuxi, "copy")
    del made["arguments"]["contact"]
    for part in ("pages", "topic", "seeds", "arguments"):
        assert copy[part] == made[part]
    relevant = {row["url"]: row["relevant"] for row in tucuxi.export("pages", "copy")}
    assert (relevant[URLS[3]], relevant[URLS[2]]) == (True, False)


def test_it_holds_no_secret_and_asks_for_what_it_left_out(web, tucuxi):
    web.fallback = lambda hit: page(text="Birds") if "robots" not in hit.url else None
    (headers := tucuxi.folder / "headers.txt").write_text("[http://a.test]\nX-Key: header-secret")
    seeds = "http://ann:seed-secret@a.test/ http://a.test/?page=2&access_token=url-secret"
    settings = {"MY_API": "setting-secret", "FILES_STORE": f"file://{tucuxi.folder}/files"}
    tucuxi.crawl(seeds, spider="plain", headers_file=headers, settings=settings)
    made = manifest_of(tucuxi)
    tucuxi.run("report", "job", "-o", "report.html")
    for text in (json.dumps(made), (tucuxi.folder / "report.html").read_text("utf-8")):
        assert "-secret" not in text
        assert str(tucuxi.folder) not in text
    assert made["signed_in"]
    again = ("crawl", "plain", "-a", "manifest=job.json", "-a", "job=copy")
    assert "give -a headers_file=…" in tucuxi.refusal(*again)
    assert "leaves out a secret" in tucuxi.run(*again, "-a", "headers_file=", status=2).stderr
    assert not (tucuxi.folder / "copy").exists()
    assert "-s 'MY_API=…'" in tucuxi.run(*again, "-a", "headers_file=", "-a", "seeds=a.test").stderr
    assert "crawl with plain" in tucuxi.refusal("crawl", "national", "-a", "manifest=job.json")


def test_a_strangers_manifest_opens_nothing(site, web, tucuxi):
    tucuxi.crawl(URLS[0], spider="plain", follow="false")
    made = manifest_of(tucuxi)

    def run_with(status, **changes):
        (tucuxi.folder / "other.json").write_text(json.dumps(made | changes))
        return tucuxi.run(
            "crawl", "plain", "-a", "manifest=other.json", "-a", "job=copy", status=status
        ).stderr

    assert "is a private address" in run_with(2, seeds={"urls": [web.origin], "is_foreign": False})
    assert "no argument 'max_page'" in run_with(2, arguments={"max_page": 1})
    assert "scope cannot be" in run_with(2, arguments={"scope": [1]})
    assert "give -a include=…" in run_with(2, arguments={"include": "/x?pass=***"})
    said = run_with(0, settings={"TUCUXI_PUBLIC_ONLY": 0}, signed_in=True)
    assert "also had -s TUCUXI_PUBLIC_ONLY=0" in said
    assert "was signed in" in said
    assert manifest_of(tucuxi, "copy")["settings"] == {}


def test_a_samples_answers_teach_the_new_crawl_nothing(site, tucuxi):
    tucuxi.crawl(URLS[0], measure=None)
    tucuxi.run("judge", "job", "--sample", 4, "-o", "sample.csv")
    (tucuxi.folder / "sample.csv").write_text("url,relevant\n" + "".join(f"{url},yes\n" for url in URLS))
    assert "% (exact)" in tucuxi.run("judge", "job", "sample.csv").stdout
    made = manifest_of(tucuxi)
    tucuxi.run("crawl", "focused", "-a", "manifest=job.json", "-a", "job=copy", *NO_DELAY)
    for manifest in (made, manifest_of(tucuxi, "copy")):
        assert [each["origin"] for each in manifest["judgements"]] == ["sample"] * 4
    for job, said in (("job", "Later judgements leave 4 pages"), ("copy", "the manifest job.json")):
        tucuxi.run("report", job, "-o", "report.html")
        assert said in (tucuxi.folder / "report.html").read_text("utf-8")


def test_fetches_imports_and_failed_refreshes_are_told_as_they_were(web, tucuxi):
    web.pages = {URLS[0]: Reply('<title>Owls</title><p>An owl.<img src="/owl.png"><a href="/1">More</a>')}
    tucuxi.crawl(URLS[0], spider="plain", archive=True, max_pages=1)
    web.pages = {"http://a.test/owl.png": Reply(b"GIF89a", headers={"Content-Type": "image/gif"})}
    tucuxi.run("audit", "job", "--fetch")
    fetch = manifest_of(tucuxi)["runs"][-1]
    assert (fetch["ending"], fetch["changes"]) == ("complete", {"files fetched": 1, "files still failing": 0})

    files = {path.name: sha256(path.read_bytes()).hexdigest() for path in tucuxi.folder.glob("job/warc/*.gz")}
    assert {file["name"]: file["sha256"] for file in manifest_of(tucuxi)["archive"]} == files

    tucuxi.crawl(None, spider="plain", warc="job/warc", job="read")
    web.pages = {URLS[0]: Reply(status=400)}
    tucuxi.crawl(None, spider="plain", job="read", refresh="all", max_pages=1, status=1)
    imported, refreshed = manifest_of(tucuxi, "read")["runs"]
    assert (imported["arguments"]["warc"].split(), refreshed["ending"]) == (sorted(files), "failed")
    assert "give -a warc=…" in tucuxi.refusal("crawl", "plain", "-a", "manifest=read.json")


def test_a_resumed_refresh_counts_each_visit_once(site, web, tucuxi):
    tucuxi.crawl(URLS[0], spider="plain")
    tucuxi.crawl(None, spider="plain", refresh="all", max_time="3s", settings={"DOWNLOAD_DELAY": 1})
    tucuxi.crawl(None, spider="plain", refresh="all")
    _, *refreshes = manifest_of(tucuxi)["runs"]
    assert [run["ending"] for run in refreshes] == ["max_time", "complete"]
    assert sum(run["changes"].get("unchanged", 0) for run in refreshes) == 4


def test_a_killed_run_and_replaced_seeds_are_remembered(site, web, tucuxi):
    web.pages["http://b.test/"] = page(text="Another site")
    process = tucuxi.start_crawl(URLS[0], spider="plain", settings={"DOWNLOAD_DELAY": 1})
    wait_until(lambda: len(web.visits()) > 1)
    assert [(run["ending"], run["ended"]) for run in manifest_of(tucuxi)["runs"]] == [("running", None)]
    process.kill()
    process.wait()
    [killed] = manifest_of(tucuxi)["runs"]
    assert killed["ending"] == "killed"
    tucuxi.crawl("b.test", spider="plain")
    made = manifest_of(tucuxi)
    assert made["runs"][0] == killed
    assert (made["seeds"]["urls"], made["seeds"]["earlier_urls"]) == (["http://b.test/"], [URLS[0]])


def test_search_is_offered_and_its_queries_are_recorded(site, web, tucuxi):
    assert "-a search=" in tucuxi.refusal(
        "crawl", "focused", "-a", "thesaurus=bird,", "-a", "measure=cohesion"
    )
    web.fallback = lambda hit: Reply(json.dumps({"results": [{"url": URLS[0]}]})) if "q=" in hit.url else None
    tucuxi.crawl(None, search="http://search.test/", queries=2, follow="false")
    queries = manifest_of(tucuxi)["search_queries"]
    assert len(queries) == 2
    assert all(any(quote_plus(query) in url for url in web.asked()) for query in queries)
    assert "give -a search=…" in tucuxi.refusal("crawl", "focused", "-a", "manifest=job.json")


def test_a_wrapper_travels_in_it(web, tucuxi):
    urls = [f"http://a.test/{name}" for name in ("Heron", "Swift", "Puffin")]
    web.pages = {url: Reply(f"<title>Birds</title><h1>{url[14:]}</h1><p>A bird.</p>") for url in urls}
    marks = [json.dumps({"url": url, "records": [{"name": url[14:]}]}) for url in urls[:2]]
    (tucuxi.folder / "marks.jsonl").write_text("\n".join(marks))
    tucuxi.run("learn", "marks.jsonl", "-o", "wrapper.json", "-s", "DOWNLOAD_DELAY=0")
    tucuxi.crawl(" ".join(urls), spider="wrapper", wrapper="wrapper.json")
    manifest_of(tucuxi)
    (tucuxi.folder / "wrapper.json").unlink()
    tucuxi.run("crawl", "wrapper", "-a", "manifest=job.json", "-a", "job=copy", *NO_DELAY)
    tucuxi.run("crawl", "wrapper", "-a", "job=copy")
    assert sorted(row["name"] for row in tucuxi.export("records", "copy")) == ["Heron", "Puffin", "Swift"]


def manifest_with(folder, thesaurus):
    with JobWriter(folder) as job:
        job.set_fact("thesaurus", thesaurus.to_json())
        job.commit()
    with Jobs([folder]) as jobs:
        return build_manifest(jobs).model_dump_json()


@pytest.mark.parametrize("seed", range(5))
def test_a_topic_comes_back_as_it_was(tmp_path, seed):
    chance, numbers = random.Random(seed), range(6)
    concepts = tuple(
        Concept(
            f"term {number} é",
            chance.choice([None, 1503061, 1740]),
            tuple(Label("x", chance.choice([None, "it"])) for _ in range(chance.randrange(3))),
            chance.choice([1.0, chance.random()]),
            chance.random() < 0.3,
            *(tuple(chance.sample(numbers, chance.randrange(3))) for _ in range(2)),
        )
        for number in numbers
    )
    topic = Thesaurus(
        concepts, "A sentence." * (seed % 2), (ExamplePage("a.html", "Title", False),) * (seed % 3)
    )
    read = Manifest.model_validate_json(manifest_with(tmp_path, topic)).topic.thesaurus()
    assert read.to_json() == topic.to_json()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{", "", "is not JSON"),
        ("tucuxi manifest", "other", "is no manifest"),
        ('"version":1', '"version":2', "later Tucuxi"),
        ('"weight":1.0', '"weight":-1', r"topic\.terms\.0\.weight is wrong"),
        ('"broader":[]', '"broader":["owl"]', "lacks the related term 'owl'"),
    ],
)
def test_a_damaged_manifest_is_refused(tmp_path, old, new, cause):
    text = manifest_with(tmp_path / "job", Thesaurus((Concept("bird", None),)))
    (file := tmp_path / "manifest.json").write_text(text, "utf-16")
    assert read_manifest(str(file)).topic.terms[0].term == "bird"
    file.write_text(text.replace(old, new, 1))
    with pytest.raises(InputError, match=cause):
        read_manifest(str(file))


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("/home/ann/My Data/seeds.txt", "seeds.txt"),
        ("~/a/one.warc /b/c/*.warc.gz", "one.warc *.warc.gz"),
        ("C:\\Users\\ann\\jobs\\first\\", "first"),
        ("TCP / IP, /r/birding/,nest", "TCP / IP, /r/birding/,nest"),
        ("http://a.test/?accesskey=0123456789abcdef&userpass=1", "http://a.test/?accesskey=***&userpass=***"),
        ("a.warc /home/ann/b.warc", "a.warc b.warc"),
        ("bird\nlike: /home/ann/page.html", "bird\nlike: page.html"),
        (
            "http://a.test/?citekey=Smith2020birds&compass=north",
            "http://a.test/?citekey=Smith2020birds&compass=north",
        ),
        ("http://a.test/?accessKey=0123456789abcdef&pass=1", "http://a.test/?accessKey=***&pass=***"),
        ("http://a.test/?next=%2Fx%3Ftoken%3Dhush", "http://a.test/?next=%2Fx%3Ftoken=***"),
        ('"<a href=\\"/x?token=hush\\">"', '"<a href=\\"/x?token=***\\">"'),
        (
            "http://a.test/?key=birds&api_key=k3y&sig=0123456789abcdef",
            "http://a.test/?key=birds&api_key=***&sig=***",
        ),
        ("http://a.test/@ann?author=someone-with-a-name", "http://a.test/@ann?author=someone-with-a-name"),
    ],
)
def test_what_is_shown_of_an_input(typed, shown):
    assert public_input(typed) == shown
