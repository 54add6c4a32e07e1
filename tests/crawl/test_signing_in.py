"""A crawl with the user's cookies or headers, on a site whose session can expire."""

import stat

import pytest
from harness import Reply, page, redirect, robots
from redis import Redis

from tucuxi_scrapy.crawling.signing_in import MOST_REFUSALS
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.operations.signin import sign_in
from tucuxi_scrapy.web.auth.cookies import read_cookies

SITE = "http://club.test"
FORM = '<title>Club</title><form method="post"><input name="u"><input type="password" name="p"></form>'


def save_cookie(tucuxi, value):
    lines = [f"#HttpOnly_{host}\tFALSE\t/\tFALSE\t0\tsid\t{value}\n" for host in ("club.test", "bank.test")]
    (tucuxi.folder / "cookies.txt").write_text("".join(lines))


def test_secrets_reach_their_site_and_nothing_else(web, tucuxi):
    def renewing(hit):
        if "sid=SECRET2" in hit.headers["Cookie"]:
            return page(text="A bird", headers={"Set-Cookie": "more=SECRET3", "X-Key": "SECRET4"})
        return Reply(status=302, headers={"Location": "/renew", "Set-Cookie": "sid=SECRET2; Path=/"})

    links = "/renew", "/away", "/logout", "/password", "http://bank.test/", "http://sub.club.test/"
    web.pages = {
        f"{SITE}/": page(*links, text='A bird <a href="/bye">Se déconnecter</a>'),
        f"{SITE}/renew": renewing,
        f"{SITE}/away": redirect("http://other.test/"),
        f"{SITE}/password": page(title="Change password", text='<input type="password">'),
    }
    web.fallback = lambda hit: page()
    save_cookie(tucuxi, "SECRET1")
    (tucuxi.folder / "headers.txt").write_text(f"[{SITE}]\nX-Key: SECRET4\n")
    settings = {"LOG_LEVEL": "DEBUG", "COOKIES_ENABLED": True, "COOKIES_DEBUG": True}
    files = {"cookies_file": "cookies.txt", "headers_file": "headers.txt"}
    log = tucuxi.crawl(f"{SITE}/", "-O", "job/feed.jsonl", settings=settings, **files).stderr

    assert {f"{SITE}/renew", f"{SITE}/password", "http://other.test/", "http://bank.test/"} < {*tucuxi.urls()}
    assert tucuxi.failures() == dict.fromkeys([f"{SITE}/logout", f"{SITE}/bye"], "a log-out link")
    assert not {*tucuxi.failures()} & {*web.asked()}
    for hit in web.hits:
        assert str(hit.headers).count("SECRET") >= 2 if SITE in hit.url else "SECRET" not in str(hit.headers)
    tucuxi.run("export", "job", "warc", "-o", "job/all.warc")
    assert "SECRET" not in log
    for file in (tucuxi.folder / "job").rglob("*.*"):
        assert b"SECRET" not in file.read_bytes(), file


@pytest.mark.parametrize(
    "refusal",
    [Reply(status=401), redirect("http://sso.other.test/?to=club", 302), redirect("/gate", 302), Reply(FORM)],
    ids=["401", "sign-in URL", "redirect to a form", "form"],
)
def test_an_expired_session_loses_no_page(web, tucuxi, refusal):
    urls = [f"{SITE}/{n}" for n in range(20)]

    def answer(hit):
        is_valid = hit.headers.get("Cookie") == "sid=new" or len(web.visits()) <= 3
        return page(*urls, text=f"The bird at {hit.url}") if is_valid else refusal

    web.pages = dict.fromkeys(urls, answer) | {f"{SITE}/gate": Reply(FORM)}
    save_cookie(tucuxi, "old")
    said = tucuxi.crawl(urls[0], spider="plain", cookies_file="cookies.txt").stderr
    assert "17 not signed in" in said
    assert "tucuxi signin" in said
    assert len(tucuxi.urls()) == 3
    assert len([url for url in web.asked() if url in urls]) == 3 + MOST_REFUSALS
    save_cookie(tucuxi, "new")
    said = tucuxi.crawl(urls[0], spider="plain", cookies_file="cookies.txt").stderr
    assert (tucuxi.urls(), tucuxi.failures()) == (sorted(urls), {})
    assert "session has expired" not in said


def test_a_redirect_that_cannot_be_looked_at_counts_if_it_leads_back(web, tucuxi):
    web.pages = {
        f"{SITE}/robots.txt": robots("User-agent: *\nDisallow: /gate"),
        f"{SITE}/": page("/a", "/old"),
        f"{SITE}/a": redirect("/gate?next=%2Fa", 302),
        f"{SITE}/old": redirect("/new"),
        f"{SITE}/new": page(),
    }
    save_cookie(tucuxi, "old")
    tucuxi.crawl(f"{SITE}/", spider="plain", cookies_file="cookies.txt", settings={"DOWNLOAD_DELAY": 0.1})
    assert tucuxi.urls() == [f"{SITE}/", f"{SITE}/new"]
    assert tucuxi.failures()[f"{SITE}/a"].startswith("not signed in")
    assert min(web.gaps("club.test")) > 0.08  # the look at /new keeps the delay too


def test_redis_gets_no_secret(web, tucuxi, redis):
    renewal = Reply(status=302, headers={"Location": "/in", "Set-Cookie": "sid=SECRET2"})
    web.pages = {f"{SITE}/": renewal, f"{SITE}/in": page()}
    save_cookie(tucuxi, "SECRET1")
    settings = {"REDIS_URL": redis.url, "COOKIES_ENABLED": True}
    tucuxi.crawl(f"{SITE}/", spider="plain", cookies_file="cookies.txt", settings=settings)
    assert web.visits()[-1].headers["Cookie"] == "sid=SECRET2"
    with Redis.from_url(redis.url) as client:
        client.config_set("rdbcompression", "no")
        stored = b"".join(map(client.dump, client.keys()))
    assert b"club.test" in stored
    assert b"SECRET" not in stored


def test_pages_that_are_never_allowed_do_not_stop_every_run(web, tucuxi):
    closed = [f"{SITE}/admin/{n}" for n in range(MOST_REFUSALS)]
    web.pages = {f"{SITE}/": page(*closed, "/open"), f"{SITE}/open": page()}
    web.pages |= dict.fromkeys(closed, Reply(status=401))
    save_cookie(tucuxi, "valid")
    for _ in range(2):
        tucuxi.crawl(f"{SITE}/", spider="plain", cookies_file="cookies.txt")
    assert f"{SITE}/open" in tucuxi.urls()


def test_an_anonymous_request_gets_no_secret(web, tucuxi):
    (tucuxi.folder / "anonymous.py").write_text(
        "class Mark:\n"
        "    def process_request(self, request):\n"
        "        request.meta['tucuxi_anonymous'] = request.url.endswith('/b')\n"
    )
    tucuxi.env["PYTHONPATH"] = str(tucuxi.folder)
    web.pages = {f"{SITE}/": page("/b")}
    save_cookie(tucuxi, "valid")
    settings = {"DOWNLOADER_MIDDLEWARES": '{"anonymous.Mark": 5}'}
    tucuxi.crawl("http://me:pw@club.test/", spider="plain", cookies_file="cookies.txt", settings=settings)
    assert [len({"Cookie", "Authorization"} & {*hit.headers}) for hit in web.visits()] == [2, 0]


def test_explain_signs_in_by_a_setting(web, tucuxi):
    web.pages = {f"{SITE}/": lambda hit: page() if hit.headers.get("Cookie") == "sid=new" else Reply(FORM)}
    words = "explain", "bird", f"{SITE}/", "-a", "measure=cohesion", "-s", "TUCUXI_COOKIES_FILE=cookies.txt"
    save_cookie(tucuxi, "new")
    assert "Birds" in tucuxi.run(*words).stdout
    save_cookie(tucuxi, "old")
    assert "not signed in" in tucuxi.run(*words, status=1).stderr


def test_a_secret_in_place_of_a_path_is_not_repeated(tucuxi):
    assert "SECRET" not in tucuxi.refusal(*tucuxi.crawl_words(SITE, spider="plain", cookies_file="a=SECRET"))
    assert not (tucuxi.folder / "job").exists()


def test_signin_saves_the_cookies_for_their_owner_alone(web, tmp_path):
    welcome = page(title="Welcome", headers={"Set-Cookie": "sid=SECRET; HttpOnly"})
    web.fallback = lambda hit: welcome if b"p=pw" in hit.body else Reply(FORM + "<p>Sign in</p>")

    def leave(tab):
        tab.wait_for_load_state()  # Playwright may wait for ever to close a tab that is still loading
        tab.close()

    def user(tab):
        tab.fill("[name=p]", "pw")
        with tab.expect_navigation():
            tab.evaluate("document.forms[0].submit()")
        leave(tab)

    (file := tmp_path / "cookies.txt").write_text("as it was")
    with pytest.raises(TucuxiError, match="set no cookie"):
        sign_in(web.origin, file, None, leave)
    assert file.read_text() == "as it was"
    assert sign_in(web.origin, file, None, user) == 1
    assert [(each.host, each.value, each.http_only) for each in read_cookies(file)] == [
        ("127.0.0.1", "SECRET", True)
    ]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
