"""The form of a new crawl, and what can be done with a crawl that has ended. The tests share one console."""
# ruff: noqa: F811

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from harness import page, wait_until
from playwright.sync_api import expect
from shared_console import console, paste, press, tucuxi, web  # noqa: F401

from tucuxi_scrapy.console.crawl_form import NewCrawl
from tucuxi_scrapy.console.launching import check_inside
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations.steering import resume_command
from tucuxi_scrapy.thesaurus.reading import read_thesaurus
from tucuxi_scrapy.web.seeds.files import read_seeds

BIRDS = "The albatross and the heron have long feathers, and each builds a nest."
CARS = "The mechanic changed the engine and a wheel of the truck, and then the brakes of a car."


def send_twice(address, **form):
    """As a browser without scripts may, for a double click."""
    send = build_opener(ProxyHandler({})).open
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda _: send(address, urlencode(form).encode()).status, "12"))


def runs_of(folder):
    return len(re.findall("Crawling into|Resuming after", (folder / "console.log").read_text()))


def test_nothing_typed_is_lost_or_ignored_and_errors_use_the_labels(tucuxi, console, tab):
    (tucuxi.folder / "saved.txt").write_text("car\n")
    tab.goto(f"{console}new")
    tab.get_by_label("Seeds").first.fill("a.test")
    tab.locator("[name=terms]").fill("bird, nest")
    tab.get_by_label("Saved thesaurus").select_option("saved.txt")
    press(tab, "Start crawl")
    expect(tab.get_by_role("alert")).to_contain_text("Both “Topic” and “Saved thesaurus”")
    press(tab, "National")
    expect(tab.get_by_role("button", name="National")).to_be_focused()
    press(tab, "Start crawl")
    expect(tab.get_by_role("alert")).to_contain_text("“Contact” is missing; fill in “Contact” with the URL")
    expect(tab.get_by_label("Contact")).to_be_focused()
    tab.get_by_label("Name").fill("n" * 260)
    press(tab, "Start crawl")
    expect(tab.get_by_role("alert")).to_contain_text("“Name” takes up to 80")
    press(tab, "Crawls", "link")
    tab.go_back()
    expect(tab.get_by_label("Name")).to_have_value("n" * 260)
    press(tab, "Focused")
    expect(tab.get_by_label("Seeds").first).to_have_value("a.test")
    expect(tab.locator("[name=terms]")).to_have_value("bird, nest")
    expect(tab.get_by_label("Saved thesaurus")).to_have_value("saved.txt")


def test_a_double_click_sends_a_form_once(console, tab):
    sent = []
    tab.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    tab.goto(f"{console}new")
    start = tab.get_by_role("button", name="Start crawl")
    with tab.expect_navigation():
        start.evaluate("button => { button.click(); setTimeout(() => button.click()) }")
    start.hover()
    tab.mouse.down(click_count=2)  # the second click, on the page that the first has brought
    tab.mouse.up(click_count=2)
    press(tab, "Crawls", "link")
    assert len(sent) == 1


def test_an_unexpected_failure_gives_a_message(tucuxi, browser, console):
    (folder := tucuxi.folder / "odd").mkdir()
    (folder / "job.sqlite").touch()
    (folder / "form.json").write_text("{")
    with browser.new_page() as tab:
        for path, message in (
            (f"watch?job={'n' * 260}", "too long"),
            ("new?like=odd", "console failed"),
        ):
            tab.goto(console + path)
            expect(tab.get_by_role("alert")).to_contain_text(message)


def test_the_shown_command_works_and_its_job_goes_on_past_its_limit_and_patience(web, tucuxi, console, tab):
    site = "http://b.test"
    web.pages[f"{site}/"] = page("/1", "/2", "/3", "/old/1", "/no/1", text=BIRDS)
    web.pages |= {f"{site}/{name}": page(title=name, text=CARS) for name in ("1", "2", "3", "old/1", "no/1")}
    tab.goto(f"{console}new?name=pasted&delay=0&max_pages=1&no_model=1&strategy=breadth")
    tab.get_by_label("Seeds").first.fill("b.test  # it's mine\n-b.test/no/")
    tab.locator("[name=terms]").fill("How a heron builds its nest.")
    press(tab, "Show the command")
    paste(tucuxi, tab.locator("#command pre").inner_text())

    tab.get_by_label("Scope").fill("b.test")
    expect(tab.locator("#command")).to_have_count(0)

    tab.goto(console)
    expect(tab.get_by_role("row", name="jobs/pasted")).to_contain_text("page limit reached")
    assert Status.of(tucuxi.folder / "jobs/pasted").state == "finished"
    tab.goto(f"{console}watch?job=jobs/pasted")
    expect(tab.get_by_role("status")).to_have_text("page limit reached")
    expect(tab.locator("#why")).to_contain_text("ended at its limit of 1 page")
    expect(tab.locator("#topic")).to_contain_text("heron")
    most_pages = tab.get_by_label("Most pages", exact=True)
    most_pages.fill("1")
    tab.get_by_label("More seeds").fill("-b.test/old/")
    press(tab, "Add seeds")
    expect(tab.locator("#added")).to_contain_text(re.compile(r"1 rule\.\s+It is at its limit"))
    expect(most_pages).to_have_value("1")
    press(tab, "Resume")
    expect(tab.get_by_role("alert")).to_contain_text("set “Most pages” higher")
    most_pages.fill("50")
    tab.get_by_label("Patience").fill("1")
    press(tab, "Resume")
    expect(tab.locator("#why")).to_contain_text("ran out of patience")
    folder = tucuxi.folder / "jobs/pasted"
    after = tab.locator(".go-on [name=after]").input_value()
    assert send_twice(tab.url, action="resume", after=after, patience="") == [200, 200]
    expect(tab.locator("#why")).to_contain_text("complete")
    assert sorted(web.asked("b.test")) == [f"{site}/{name}" for name in ("", "1", "2", "3")]
    assert runs_of(folder) == 2


@pytest.mark.parametrize("topic", ["node.js", "bird", "bird, nest", "bird\n  SYN fowl\n", "Birds at sea."])
def test_a_shown_command_says_what_the_files_of_start_say(tmp_path, monkeypatch, topic):
    monkeypatch.chdir(tmp_path)
    typed = {"seeds": "http://me:secret@a.test/", "thesaurus": topic}
    crawl = NewCrawl("focused", ".", {}, typed, "")
    for name, text in (crawl.files() | {"bird": "car"}).items():
        (tmp_path / name).write_text(text)
    started, shown = (
        dict(word.split("=", 1) for word in words[3::2]) for words in (crawl.command(), crawl.whole_command())
    )
    assert read_thesaurus(shown["thesaurus"]) == read_thesaurus(started["thesaurus"])
    assert read_seeds(shown["seeds"]).credentials.headers_for("http://a.test/")
    assert "secret" not in str(started)


def test_a_crawl_that_got_no_page_says_why_is_corrected_under_its_name_and_deleted(web, tucuxi, console, tab):
    folder = tucuxi.folder / "jobs/first"
    web.pages["http://c.test/"] = page(head="<script>document.title = 'Built'</script>", text=BIRDS)
    with socket.socket() as refusing:  # it holds the port, and does not listen
        refusing.bind(("127.0.0.1", 0))
        seed = f"http://127.0.0.1:{refusing.getsockname()[1]}/"
        form = {"action": "start", "name": "first", "seeds": seed, "delay": "0", "render": "always"}
        assert send_twice(f"{console}new?profile=plain", **form) == [200, 200]
        assert runs_of(folder) == 1
        tab.goto(f"{console}watch?job=jobs/first")
        expect(tab.locator("#why")).to_contain_text("connection refused")
        expect(tab.get_by_role("status")).to_have_text("failed")
    expect(tab.locator("#why")).to_contain_text(re.compile("No page was fetched.*connection refused", re.S))
    expect(tab.locator("#why")).to_be_in_viewport()
    press(tab, "Correct the form and start again", "link")
    expect(tab.get_by_label("Run scripts in a browser")).to_have_value("always")
    tab.get_by_label("Seeds").first.fill("c.test")
    press(tab, "Show the command")
    expect(tab.locator("#command")).to_contain_text(re.compile("job=jobs/first.*delete that job", re.S))
    press(tab, "Start crawl")
    expect(tab.get_by_role("status")).to_have_text("finished")
    expect(tab.locator("#rendered")).to_have_text(re.compile(r"^1\D"))

    tab.goto(f"{console}new?profile=plain&name=first&seeds=other.test")
    for button in ("Start crawl", "Show the command"):
        press(tab, button)
        expect(tab.get_by_role("alert")).to_contain_text("There is a jobs/first already")
    tab.goto(f"{console}watch?job=jobs/first")
    press(tab, "Delete…", "link")
    assert folder.exists()
    expect(tab.get_by_text("web archive")).to_have_count(0)
    press(tab, "Delete for good")
    expect(tab.get_by_role("status")).to_have_text("jobs/first is deleted.")
    assert not folder.exists()


def test_a_job_from_a_subfolder_is_scored_again_and_goes_on_from_what_it_holds(web, tucuxi, console, tab):
    web.pages |= {"http://d.test/": page("/car", text=BIRDS), "http://d.test/car": page(text=CARS)}
    (sub := tucuxi.folder / "sub").mkdir()
    files = {"seeds.txt": "d.test", "topic.txt": "bird\nnest", "headers.txt": "[http://d.test]\nX-Key: 1"}
    for name, text in files.items():
        (sub / name).write_text(text)
    arguments = {"thesaurus": "topic.txt", "headers_file": "headers.txt", "max_pages": 1, "scope": "d.test"}
    tucuxi.run(*tucuxi.crawl_words("seeds.txt", **arguments), cwd=sub)
    (sub / "topic.txt").write_text("cheese")
    (sub / "seeds.txt").unlink()

    tab.goto(f"{console}topic?job=sub/job")
    expect(tab.get_by_text("bird: warm-blooded")).to_be_visible()
    tab.locator("[name=terms]").fill("car, engine, wheel")
    press(tab, "Score again")
    expect(tab.get_by_role("status")).to_have_text("Scored again: 0 of 1 page relevant.")
    press(tab, "Watch", "link")
    press(tab, "Resume")
    expect(tab.locator("#why")).to_contain_text("complete")
    with Job(sub / "job") as job:
        assert [row["url"] for row in job.pages() if row["relevant"]] == ["http://d.test/car"]
    assert web.visits("d.test")[-1].headers["X-Key"] == "1"
    tucuxi.run("crawl", "focused", "-a", "job=sub/job", "-a", "max_pages=")
    with Job(sub / "job") as job:
        held = job.fact("arguments")
    assert (held["scope"], held["max_pages"], held["measure"]) == ("d.test", None, "cohesion")

    (tucuxi.folder / ".headers.txt").write_text(files["headers.txt"])  # which the console does not reach
    tucuxi.run("crawl", "focused", "-a", "job=sub/job", "-a", "headers_file=.headers.txt")
    tab.goto(f"{console}watch?job=sub/job")
    press(tab, "Refresh")
    expect(tab.get_by_role("alert")).to_contain_text("inside the console's folder")


def test_a_national_job_keeps_its_delay_and_its_archive_is_named(web, tucuxi, console, tab):
    web.pages["http://f.test/"] = page(text=BIRDS)
    settings = {"DOWNLOAD_DELAY": 0.01}
    tucuxi.crawl("f.test", spider="national", job="bare", settings=settings)
    tucuxi.run("crawl", "national", "-a", "job=bare", "-a", "refresh=all", "-a", "archive=true")
    tab.goto(f"{console}downloads?job=bare")
    about_archives = tab.get_by_role("row").filter(has_text="archive")
    expect(about_archives.locator("strong")).to_have_text(["Web archive", "Web archive index"])
    expect(about_archives.get_by_role("link")).to_have_text(["wacz", "cdxj"])
    tab.goto(f"{console}delete?job=bare")
    expect(tab.locator("form .notice")).to_contain_text(re.compile(r"web archive: .* in warc/"))
    tab.goto(f"{console}watch?job=bare")
    expect(tab.locator("#command")).to_contain_text("crawl national -a job=bare")
    expect(tab.locator("#found")).to_contain_text(re.compile(r"1 not compared\.\s+“Not compared” means"))
    tab.get_by_label("Page bodies").select_option("true")
    press(tab, "Refresh")
    expect(tab.get_by_label("Page bodies")).to_have_count(0)
    with Job(tucuxi.folder / "bare") as job:
        assert job.fact("arguments")["content"]
        assert job.fact("run")["values"]["DOWNLOAD_DELAY"] == "0.01"

    assert "There is no job baer;" in tucuxi.refusal("crawl", "national", "-a", "job=baer")
    assert "is a job of the spider national" in tucuxi.refusal("crawl", "plain", "-a", "job=bare")


def test_a_job_is_made_from_an_archive_and_refreshed_with_a_contact(web, tucuxi, console, tab):
    web.pages["http://e.test/"] = page(text=BIRDS)
    tucuxi.crawl("http://me:secret@e.test/", spider="plain", job="kept", archive=True)
    tab.goto(f"{console}watch?job=kept")
    expect(tab.get_by_role("link", name="get it as WACZ")).to_be_visible()
    tab.goto(f"{console}new?profile=national&name=read&delay=0")
    tab.get_by_label("WARC files").select_option("kept/warc")
    tab.get_by_label("Write a web archive").check()
    press(tab, "Start crawl")
    expect(tab.get_by_role("alert")).to_contain_text("With “WARC files” nothing is fetched, so “Write a web")
    tab.get_by_label("Write a web archive").uncheck()
    press(tab, "Start crawl")
    expect(tab.get_by_role("status")).to_have_text("finished")
    assert len(web.asked("e.test")) == 1
    tab.get_by_label("Contact").fill("ops@example.org")
    press(tab, "Refresh")
    expect(tab.locator("#found")).to_contain_text("found 0 new")
    assert web.visits("e.test")[-1].headers["From"] == "ops@example.org"
    wait_until(lambda: not Status.of(tucuxi.folder / "jobs/read").is_live)

    with pytest.raises(InputError, match="inside the console's folder"):
        check_inside(Workspace(tucuxi.folder / "jobs"), ["warc=../kept/warc/*.gz"])
    assert "does not keep the passwords" in tucuxi.refusal("crawl", "plain", "-a", "job=kept")
    with Job(tucuxi.folder / "kept") as job:
        assert resume_command(job, "kept") is None
