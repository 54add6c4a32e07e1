"""What the console says of a crawl is so: its endings, failures, errors, drafts and lists."""
# ruff: noqa: F811

import json
import re
import shutil

import pytest
from harness import Reply, finish, make_job, page
from playwright.sync_api import expect
from shared_console import console, paste, press, tucuxi, web  # noqa: F401

from tucuxi_scrapy.console import workspace
from tucuxi_scrapy.console.views import explained
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations import steering
from tucuxi_scrapy.utils.shell import command_line

BIRDS = "The albatross and the heron have long feathers, and each builds a nest."
WALL = Reply("<title>Wait</title>", headers={"cf-mitigated": "challenge"})


def start(tab, console, name, **fields):
    query = "&".join(f"{field}={value}" for field, value in fields.items())
    tab.goto(f"{console}new?profile=plain&delay=0&name={name}&{query}")
    press(tab, "Start crawl")


def test_a_seed_of_the_last_second_is_fetched_or_waits_for_resume(web, tucuxi, console, tab):
    folder = tucuxi.folder / "jobs/late"
    web.pages |= {f"http://{name}.test/": page(title=name) for name in ("late", "later")}
    web.pages["http://early.test/"] = lambda hit: steering.add_seeds(folder, "late.test") and page()
    start(tab, console, "late", seeds="early.test")
    expect(tab.get_by_role("status")).to_have_text("finished")
    assert web.asked("late.test") == ["http://late.test/"]

    steering.add_seeds(folder, "later.test")
    with JobWriter(folder) as job:  # as if it had come while the crawl was closing
        job.set_fact("status", job.fact("status") | {"updated_at": job.fact("status")["updated_at"] + 60})
        job.commit()
    assert "added seeds are waiting" in tucuxi.run("status", "jobs/late").stdout
    expect(tab.get_by_role("status")).to_have_text("seeds waiting")
    press(tab, "Resume")
    expect(tab.locator("#why")).to_contain_text("complete")
    assert web.asked("later.test") == ["http://later.test/"]


def test_each_refresh_shows_its_own_changes_and_one_that_failed_says_so(web, tucuxi, console, tab):
    def refresh(findings, **texts):
        web.pages |= {f"http://r.test/{name}": page(title=name, text=text) for name, text in texts.items()}
        press(tab, "Watch", "link")
        press(tab, "Refresh")
        expect(tab.locator("#found")).to_contain_text(f"found 0 new, {findings}")

    web.pages |= {f"http://r.test/{name}": page(title=name, text=BIRDS) for name in ("owl", "wren")}
    start(tab, console, "fresh", seeds="r.test/owl%0Ar.test/wren")
    refresh("1 changed", owl=f"{BIRDS} So does the owl.")
    refresh("1 changed", wren=f"{BIRDS} So does the wren.")
    press(tab, "See the changes", "link")
    expect(tab.locator("td.wide > a")).to_have_text(["wren"])
    tab.get_by_label("Refreshes").select_option("")
    press(tab, "Search")
    expect(tab.locator("td.wide > a")).to_have_text(["wren", "owl"])

    web.pages |= {f"http://r.test/{name}": Reply(status=400) for name in ("owl", "wren")}
    refresh("0 changed, 0 gone, 0 unchanged, 2 failed")
    expect(tab.get_by_role("status")).to_have_text("refresh failed")
    expect(tab.locator("#why")).to_contain_text("HTTP 400")
    expect(tab.locator("main .good")).to_have_count(0)
    press(tab, "Changes", "link")
    expect(tab.locator("#found.bad")).to_contain_text("No page could be refreshed")
    assert json.loads(tucuxi.run("status", "jobs/fresh", "--json").stdout)["ending"] == "refresh failed"


def test_walls_are_explained_and_tried_again_and_limits_are_widened(web, tucuxi, console, tab):
    web.pages |= {f"http://w.test/{path}": page("/deep", title=path) for path in ("a", "tags/a", "deep")}
    web.pages["http://w.test/"] = WALL
    tab.goto(f"{console}new?profile=plain&delay=0&name=walled&seeds=w.test")
    tab.get_by_text("Patterns, depth and time").click()
    for label, value in (
        ("No URLs like", "/tags/*"),
        ("Most links from a seed", "1"),
        ("Time limit", "soon"),
    ):
        tab.get_by_label(label).fill(value)
    press(tab, "Start crawl")
    expect(tab.get_by_role("alert")).to_contain_text("“Time limit” cannot be 'soon'")
    tab.get_by_label("Time limit").fill("90m")
    press(tab, "Start crawl")
    expect(tab.get_by_role("status")).to_have_text("failed")
    expect(tab.locator("#why.bad")).to_contain_text("wall: a bot challenge")
    press(tab, "Changes", "link")
    expect(tab.locator(".empty")).to_contain_text("The job has no page")
    press(tab, "Failures", "link")
    expect(tab.locator("#kinds")).to_contain_text("something else in place of the page")

    web.pages["http://w.test/"] = page("/a", "/tags/a")
    press(tab, "Try failures again")
    expect(tab.locator("#why")).to_contain_text("left out 2 URLs")
    press(tab, "Failures", "link")
    press(tab, "left out", "link")
    expect(tab.locator("#failures .url")).to_have_text(["http://w.test/deep", "http://w.test/tags/a"])
    press(tab, "Watch", "link")
    expect(tab.get_by_label("No URLs like")).to_have_value("/tags/*")
    tab.get_by_label("Most links from a seed").fill("")
    tab.get_by_label("Time limit").fill("120m")
    press(tab, "Resume")
    expect(tab.locator("#why")).to_contain_text("left out 1 URL.")
    expect(tab.get_by_label("Time limit")).to_have_value("2h")
    assert tucuxi.urls("jobs/walled") == [f"http://w.test/{path}" for path in ("", "a", "deep")]


@pytest.fixture(scope="module")
def archived(web, tucuxi):
    """The summary of a focused job `kept`, which has archived a page at a private address."""
    web.pages[f"{web.origin}/"] = page(text=BIRDS)
    return tucuxi.crawl(f"{web.origin}/", job="kept", archive=True).stderr


def test_an_archive_of_a_private_address_asks_for_a_seed_and_is_named_before_deleting(
    web, tucuxi, console, tab, archived
):
    (sub := tucuxi.folder / "sub").mkdir()
    tucuxi.run(
        "crawl", "plain", "-a", "warc=../kept/warc/*.gz", "-a", "job=read", "-s", "DOWNLOAD_DELAY=0", cwd=sub
    )
    marks = {"url": f"{web.origin}/", "records": [{"bird": "heron"}], "job": "kept"}
    (tucuxi.folder / "birds.marks.jsonl").write_text(json.dumps(marks))
    (sub / "model.toml").write_text('[tables.pages]\njob = "../kept"')
    (sub / "other.toml").write_text('[tables.pages]\njob = "read"')
    tab.goto(f"{console}delete?job=kept")
    expect(tab.locator("#dependents strong")).to_have_text(
        ["birds.marks.jsonl", "sub/model.toml", "sub/read"]
    )

    refusal = tucuxi.refusal("crawl", "plain", "-a", "job=sub/read", "-a", "refresh=all")
    assert f"add -a seeds={web.origin}/ " in refusal
    tab.goto(f"{console}watch?job=sub/read")
    expect(tab.locator("#found")).to_have_count(0)
    expect(tab.locator("#private")).to_contain_text(web.origin)
    seed = tab.get_by_label("A seed at the private address")
    seed.fill("elsewhere.test")
    press(tab, "Refresh")
    expect(tab.get_by_role("alert")).to_contain_text("needs a seed at the pages' private address")
    seed.fill(web.origin)
    expect(tab.get_by_label("Which pages to fetch")).to_have_value("0")
    press(tab, "Refresh")
    expect(tab.locator("#found")).to_contain_text("found 0 new, 0 changed, 0 gone, 1 unchanged, 0 failed")
    expect(seed).to_have_count(0)


def test_the_threshold_or_the_measure_is_changed_alone(tucuxi, console, tab, archived):
    def scoring():
        with Job(tucuxi.folder / "kept") as job:
            return job.threshold, job.fact("scoring").get("measure"), job.fact("thesaurus")

    *_, topic = scoring()
    tab.goto(f"{console}topic?job=kept")
    tab.get_by_label("Relevant from a score of").fill("1")
    press(tab, "Score again")
    expect(tab.get_by_role("status")).to_have_text("Scored again: 0 of 1 page relevant.")
    tab.get_by_label("Measure").select_option("linear")
    press(tab, "Score again")
    assert scoring() == (1, "linear", topic)


def test_errors_name_the_field_and_not_its_file(tucuxi, console, tab, archived):
    for address, button in (
        ("new?seeds=a.test&no_model=1", "Start crawl"),
        ("topic?job=kept", "Score again"),
    ):
        tab.goto(console + address)
        tab.locator("[name=terms]").fill("crane#99")
        press(tab, button)
        expect(tab.get_by_role("alert")).to_contain_text("In “Topic”, 'crane' has no sense 99")
        expect(tab.locator("[name=terms]")).to_be_focused()
    denied = PermissionError(13, "Permission denied", str(tucuxi.folder / "kept/pause"))
    assert "cannot use the folder of the job 'kept' (Permission denied)" in explained(denied)


def test_printed_commands_run_from_any_folder(tucuxi, console, tab, archived, monkeypatch):
    export = re.search("To get them: (.*) -o", archived)[1]
    # The terminal that printed it has the same PATH, with or without tucuxi on it.
    assert "Birds" in finish(tucuxi.start("-c", export, program="sh", cwd="/")).stdout
    (tucuxi.folder / "things.csv").write_text("name\nheron\n")
    (tucuxi.folder / "csv.toml").write_text('[tables.things]\ncsv = "things.csv"')
    tab.goto(f"{console}query?model=csv.toml&sql=SELECT name FROM things")
    assert "heron" in paste(tucuxi, tab.locator("#command").inner_text()).stdout
    monkeypatch.setenv("PATH", str(tucuxi.started[0].args[0].parent))
    assert command_line("status", "my job") == "tucuxi status 'my job'"


def test_what_was_typed_is_there_on_return_but_for_its_secrets(console, tab):
    def return_to_new_crawl():
        for link in ("Thesauri", "Crawls", "New crawl"):
            press(tab, link, "link")

    tab.goto(f"{console}new")
    tab.locator("[name=terms]").fill("bird, nest")
    press(tab, "National")
    seeds = tab.get_by_label("Seeds").first
    seeds.fill("http://me:hush@a.test/\nme:hush@b.test\nc.test/?page=2&api_key=hush")
    tab.get_by_label("Contact").fill("ops@example.org")
    tab.get_by_label("Write a web archive").check()
    stored = tab.evaluate("JSON.stringify([sessionStorage, localStorage, history.state])")
    assert "ops@example.org" in stored
    assert "hush" not in stored
    assert console.split("/")[-2] not in stored
    return_to_new_crawl()
    expect(tab.get_by_role("button", name="National")).to_have_attribute("aria-current", "page")
    expect(seeds).to_have_value("http://•••@a.test/\n•••@b.test\nc.test/?page=2&api_key=•••")
    assert "type yours" in seeds.evaluate("field => field.validationMessage")
    expect(tab.get_by_label("Write a web archive")).to_be_checked()
    press(tab, "Focused")
    expect(tab.locator("[name=terms]")).to_have_value("bird, nest")
    return_to_new_crawl()
    press(tab, "Start afresh")
    return_to_new_crawl()
    expect(seeds).to_have_value("")

    tab.on("dialog", lambda dialog: dialog.accept())
    tab.goto(f"{console}thesaurus?new=1")
    tab.locator("[name=text]").fill("heron")
    for link in ("Crawls", "Thesauri", "New thesaurus"):
        press(tab, link, "link")
    expect(tab.locator("[name=text]")).to_have_value("heron")


def test_every_job_of_a_large_folder_is_listed(tucuxi, console, tab, monkeypatch):
    many = tucuxi.folder / "many"
    make_job(many / "copy-0", [])
    for number in range(1, 233):
        shutil.copytree(many / "copy-0", many / f"copy-{number}")
    (many / "copy-7/job.sqlite").write_text("damaged")
    tab.goto(f"{console}?q=copy-")
    names = tab.locator("td a").all_inner_texts()
    for _ in range(4):
        press(tab, "Next", "link")
        names += tab.locator("td a").all_inner_texts()
    expect(tab.get_by_label("More jobs")).to_contain_text("201 to 233 of 233")
    assert sorted(names) == sorted(f"many/copy-{number}" for number in range(233))

    monkeypatch.setattr(workspace, "MAX_FOLDERS", 2)
    assert len(workspace.Workspace(many).jobs()) == 233
    assert not workspace.Workspace(tucuxi.folder).is_searched_whole()
    shutil.rmtree(many)


def test_a_downloaded_manifest_starts_the_same_crawl(web, tucuxi, console, tab):
    web.pages |= {f"http://m.test/{path}": page("/a", "/tags/a", text=BIRDS) for path in ("", "a", "tags/a")}
    tab.goto(f"{console}new?delay=0&name=first&seeds=m.test&terms=bird, nest&no_model=1&exclude=/tags/*")
    press(tab, "Start crawl")
    expect(tab.get_by_role("status")).to_have_text("finished")
    press(tab, "Downloads", "link")
    with tab.expect_download() as download:
        tab.locator("a[href*='manifest.json']").click()
    download.value.save_as(tucuxi.folder / "first.json")

    tab.goto(f"{console}new?profile=plain&name=second")
    tab.get_by_label("Manifest").select_option("first.json")
    press(tab, "Start crawl")
    expect(tab.get_by_role("alert")).to_contain_text("first.json is of a focused crawl")
    press(tab, "Focused")
    press(tab, "Show the command")
    expect(tab.locator("#command dl")).to_contain_text("http://m.test/")
    press(tab, "Start crawl")
    expect(tab.get_by_role("status")).to_have_text("finished")
    first = json.loads((tucuxi.folder / "first.json").read_text())
    second = json.loads(tucuxi.run("export", "jobs/second", "manifest").stdout)
    assert first["pages"]["count"] == 2
    assert (second["pages"], second["topic"]) == (first["pages"], first["topic"])
