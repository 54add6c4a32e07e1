"""A later run takes from its job what it is not given, and is refused what the job cannot supply."""

import json
import sqlite3
from contextlib import closing

import pytest
from harness import page

from tucuxi_scrapy.crawling.startup.stored_settings import is_harmless, may_be_stored
from tucuxi_scrapy.job.reader import Job

AGAIN = ("crawl", "plain", "-a", "job=job")
MARKING = """
class Mark:
    def process_item(self, item):
        open("marked", "a").write(item.url + "\\n")
        return item
"""


@pytest.fixture(autouse=True)
def site(web, tucuxi):
    web.pages = {f"http://a.test/{n or ''}": page(f"/{n + 1}", text=f"The bird {n}") for n in range(9)}
    (tucuxi.folder / "headers.txt").write_text("[http://a.test]\nX-Key: first-secret")
    (tucuxi.folder / "other.txt").write_text("[http://a.test]\nX-Key: other-secret")


def first_run(tucuxi, seeds="a.test", **given):
    tucuxi.crawl(seeds, spider="plain", max_pages=1, **given)


def next_request(tucuxi, web, *words, command=AGAIN, **options):
    """The headers with which a run fetches one more page."""
    count = len(web.visits())
    tucuxi.run(*command, "-a", f"max_pages={count + 1}", *words, **options)
    [hit] = web.visits()[count:]
    return hit.headers


def stored_bytes(job):
    return b"".join(path.read_bytes() for path in job.glob("job.sqlite*"))


def change_fact(job, name, **changes):
    with closing(sqlite3.connect(job / "job.sqlite")) as db, db:
        [value] = db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        db.execute(
            "UPDATE facts SET value = ? WHERE name = ?", [json.dumps(json.loads(value) | changes), name]
        )


def test_arguments_and_settings_hold_until_they_are_emptied(web, tucuxi):
    (tucuxi.folder / "marking.py").write_text(MARKING)
    tucuxi.env["PYTHONPATH"] = str(tucuxi.folder)
    settings = {"USER_AGENT": "mine", "ITEM_PIPELINES": '{"marking.Mark": 800}', "DEPTH_LIMIT": 3}
    for_one_run = {"CLOSESPIDER_PAGECOUNT": 1, "LOG_FILE": "log"}
    first_run(tucuxi, contact="me@example.org", max_time="1h", settings=settings | for_one_run)
    (tucuxi.folder / "log").unlink()
    for words in (["-a", "seeds=a.test"], []):
        headers = next_request(tucuxi, web, *words)
        assert (headers["User-Agent"], headers["From"]) == ("mine", "me@example.org")
    emptied = ("-a", "contact=", "-a", "max_pages=", *(f"-s{name}=" for name in settings))
    for _ in range(2):
        tucuxi.run(*AGAIN, *emptied)
    headers = web.visits()[-1].headers
    assert (headers["User-Agent"][:7], "From" in headers, len(tucuxi.urls())) == ("tucuxi/", False, 9)
    assert len((tucuxi.folder / "marked").read_text().split()) == 3
    assert not (tucuxi.folder / "log").exists()
    with Job(tucuxi.folder / "job") as job:
        assert job.fact("arguments")["max_time"] is None
        assert sorted(job.fact("run")["values"]) == [
            "DOWNLOAD_DELAY",
            "TUCUXI_PROCESSES",
            "TUCUXI_RETRY_DELAY",
        ]


@pytest.mark.parametrize(
    ("option", "other"),
    [("-aheaders_file", "-sTUCUXI_HEADERS_FILE"), ("-sTUCUXI_HEADERS_FILE", "-aheaders_file")],
)
def test_a_secret_file_is_read_again_from_any_folder(web, tucuxi, option, other):
    tucuxi.crawl("a.test", f"{option}=headers.txt", spider="plain", max_pages=1)
    (elsewhere := tucuxi.folder / "elsewhere").mkdir()
    (tucuxi.folder / "other.txt").rename(elsewhere / "headers.txt")
    headers = next_request(tucuxi, web, "-a", "job=../job", cwd=elsewhere)
    assert headers["X-Key"] == "first-secret"
    (tucuxi.folder / "headers.txt").unlink()
    assert "headers.txt is gone" in tucuxi.refusal(*AGAIN, "-a", "seeds=a.test", "-a", "max_pages=9")
    assert next_request(tucuxi, web, f"{other}=elsewhere/headers.txt")["X-Key"] == "other-secret"
    assert "X-Key" not in next_request(tucuxi, web, f"{option}=")
    assert b"-secret" not in stored_bytes(tucuxi.folder / "job")


def test_seeds_with_a_password_are_read_again(web, tucuxi):
    (tucuxi.folder / "seeds.txt").write_text("http://me:secret@a.test/")
    first_run(tucuxi, "seeds.txt")
    assert next_request(tucuxi, web)["Authorization"] == web.visits()[0].headers["Authorization"]


def test_a_setting_that_may_be_secret_is_asked_for(web, tucuxi):
    first_run(tucuxi, settings={"SHOP_PIN": "open-sesame"})
    assert "give -s SHOP_PIN=…, or -s SHOP_PIN= to" in tucuxi.refusal(*AGAIN, "-a", "max_pages=2")
    assert b"open-sesame" not in stored_bytes(tucuxi.folder / "job")
    assert len(web.visits()) == 1
    next_request(tucuxi, web, "-s", "SHOP_PIN=")
    next_request(tucuxi, web)


def test_the_same_command_without_a_job_keeps_its_settings(web, tucuxi):
    settings = {"TUCUXI_HEADERS_FILE": "headers.txt", "CLOSESPIDER_PAGECOUNT": 3}
    tucuxi.crawl("a.test", spider="plain", job=None, settings=settings)
    assert "Resuming" in tucuxi.crawl("a.test", spider="plain", job=None).stderr
    assert {hit.headers["X-Key"] for hit in web.visits()} == {"first-secret"}


def test_a_job_beats_its_spiders_class_only_with_what_was_given(web, tucuxi):
    source = """from tucuxi_scrapy.spider import ProfileSpider
class Own(ProfileSpider):
    name, seeds, token, max_depth, contact = "own", "a.test", None, 0, "{}@example.org"
"""
    command = ("runspider", "own.py", "-a", "job=job")
    (tucuxi.folder / "own.py").write_text(source.format("first"))
    next_request(tucuxi, web, "-amax_depth=5", "-atoken=open-sesame", "-sDOWNLOAD_DELAY=0", command=command)
    (tucuxi.folder / "own.py").write_text(source.format("the-second"))
    assert "give -a token=…" in tucuxi.run(*command, status=2).stderr
    assert next_request(tucuxi, web, "-atoken=x", command=command)["From"] == "the-second@example.org"
    assert b"open-sesame" not in stored_bytes(tucuxi.folder / "job")


def test_a_job_from_elsewhere_names_no_file_and_no_code(web, tucuxi):
    first_run(tucuxi, job="made", headers_file="headers.txt", contact="me@example.org")
    job = (tucuxi.folder / "made").rename(tucuxi.folder / "job")
    assert "give -a headers_file=…" in tucuxi.refusal(*AGAIN)
    assert next_request(tucuxi, web, "-a", "headers_file=headers.txt")["From"] == "me@example.org"
    for name, value in {"EXTENSIONS": {"a.B": 1}, "HTTPCACHE_ENABLED": "1", "LOG_FILE": "log"}.items():
        change_fact(job, "run", settings=[name], values={name: value})
        assert f"{name}=" in tucuxi.refusal(*AGAIN).partition("if you trust them")[2]
    (job / "added-seeds.txt").symlink_to(tucuxi.folder / "other.txt")
    assert "is a link out of a job" in tucuxi.refusal(*AGAIN)
    assert len(web.visits()) == 2


def test_a_job_finds_what_it_learned_from_in_another_folder(web, tucuxi):
    tucuxi.crawl("a.test", job="teacher")
    web.hits.clear()
    tucuxi.crawl("a.test", learned="teacher", max_pages=1)
    for folder, job in (("teacher", "../job"), (".", "job")):
        next_request(tucuxi, web, command=("crawl", "focused", f"-ajob={job}"), cwd=tucuxi.folder / folder)


def test_a_worker_needs_only_its_job(web, tucuxi, redis):
    redis.client.config_set("requirepass", "")
    settings = {"REDIS_URL": f"redis://127.0.0.1:{redis.port}", "TUCUXI_REDIS_PREFIX": "mine"}
    first_run(tucuxi, job="worker-1", headers_file="headers.txt", settings=settings)
    (tucuxi.folder / "scrapyd").mkdir()  # as in a cluster, where a new worker is set up as the first
    for job in ("worker-2", "worker-1"):
        assert next_request(tucuxi, web, f"-ajob={job}")["X-Key"] == "first-secret"
    tucuxi.run("crawl", "plain", "-ajob=worker-1")
    assert len(web.visits()) == 3


@pytest.mark.parametrize(
    ("name", "value", "is_stored", "is_for_any_job"),
    [
        ("DOWNLOAD_DELAY", "0.5", True, True),
        ("ROBOTSTXT_OBEY", "0", True, False),
        ("TUCUXI_BROWSER", "1", True, False),
        ("REDIS_URL", "redis://host:6379/0", True, False),
        ("REDIS_START_URLS_KEY", "seeds", True, False),
        ("REDIS_URL", "redis://:a b/c@host", False, False),
        ("REDIS_URL", "unix:///redis.sock?password=x", False, False),
        ("REDIS_PARAMS", {"password": "x"}, False, False),
        ("FILES_STORE", "ftp://me:x@host/", False, False),
        ("DEFAULT_REQUEST_HEADERS", {"Cookie": "x"}, False, False),
        ("HTTPAUTH_PASS", "x", False, False),
        ("AWS_SESSION_TOKEN", "x", False, False),
        ("ITEM_PIPELINES", {Job: 1}, False, False),
    ],
)
def test_which_settings_are_stored_and_trusted(name, value, is_stored, is_for_any_job):
    assert (may_be_stored(name, value), is_harmless(name, value)) == (is_stored, is_for_any_job)


def test_a_refresh_passes_by_the_cache(web, tucuxi):
    first_run(tucuxi, settings={"HTTPCACHE_ENABLED": 1})
    web.pages["http://a.test/"] = page(text="Another bird")
    assert "1 changed" in tucuxi.run(*AGAIN, "-a", "refresh=all", "-s", "HTTPCACHE_ENABLED=1").stderr


def test_empty_values_suit_a_new_job_too_and_what_is_inherited_is_named(web, tucuxi):
    first_run(tucuxi, exclude="", settings={"DEPTH_LIMIT": "", "ROBOTSTXT_OBEY": False})
    log = tucuxi.run(*AGAIN, "-a", "max_pages=2").stderr
    assert "-s ROBOTSTXT_OBEY=False" in log.partition("From the job: ")[2].splitlines()[0]


def test_the_password_of_an_example_page_stays_out_of_the_job(web, tucuxi):
    web.pages[f"{web.origin}/o"] = page(text="The heron waits in the reeds for a fish, by its nest. " * 9)
    tucuxi.crawl("a.test", max_pages=1, thesaurus=f"like: {web.origin.replace('//', '//ann:sesame@')}/o")
    assert b"sesame" not in b"".join(path.read_bytes() for path in (tucuxi.folder / "job").glob("*.*"))
