"""What a hostile or broken site cannot make the crawler do."""

import ssl

import trustme
from harness import WITH_NAMES, Web, page, redirect

from tucuxi_scrapy.frontier.admission import INTERNAL


def test_links_and_redirects_reach_no_private_address_or_file(web, tucuxi):
    secret = tucuxi.folder / "secret.html"
    secret.write_text("<title>Secret</title>")
    port = web.server_port
    inside = [f"http://{host}:{port}/x" for host in ("127.0.0.1", "localhost", "2130706433", "[::1]")]
    web.pages = {
        "http://a.test/": page(*inside, secret.as_uri(), "/go"),
        "http://a.test/go": redirect(inside[1] + "y"),
    }
    tucuxi.crawl("a.test")
    assert web.asked(robots=True) == web.asked("a.test", robots=True)
    assert tucuxi.urls() == ["http://a.test/"]
    assert list(tucuxi.failures().values()) == [INTERNAL] * 4


def test_a_name_for_a_private_address_is_refused_unless_seeded(web, tucuxi):
    del tucuxi.env["http_proxy"]
    seeded, other = (f"http://{name}.test:{web.server_port}/" for name in ("seeded", "other"))
    web.pages = {seeded: page(other), other: page()}
    tucuxi.run_patched(WITH_NAMES, *tucuxi.crawl_words(seeded))
    assert web.asked(robots=True) == [f"{seeded}robots.txt", seeded]
    assert tucuxi.failures() == {other: INTERNAL}


def test_certificates_are_checked(tucuxi):
    del tucuxi.env["https_proxy"]
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    with Web(context) as web:
        web.fallback = lambda hit: page()
        url = f"https://localhost:{web.server_port}/"
        assert "TLS failed: certificate verify failed" in tucuxi.crawl(url, status=1).stderr
        assert web.hits == []
        authority.cert_pem.write_to_path(tucuxi.folder / "ca.pem")
        tucuxi.env["SSL_CERT_FILE"] = str(tucuxi.folder / "ca.pem")
        tucuxi.crawl(f"{url} {web.origin}/")
        assert tucuxi.urls() == [url]


def test_a_reply_that_never_ends_is_given_up(web, tucuxi):
    web.pages = {"http://a.test/": page(wait=600)}
    tucuxi.crawl("a.test", spider="national", settings={"DOWNLOAD_TIMEOUT": 2, "RETRY_TIMES": 0}, status=1)
    assert tucuxi.failures()["http://a.test/"].startswith("no complete reply within DOWNLOAD_TIMEOUT")


def test_a_trap_is_cut_off_and_listed(web, tucuxi):
    web.fallback = lambda hit: page("a/", "b/", text=hit.url)
    tucuxi.crawl("trap.test", max_pages=5000)
    assert len(web.hits) < 1000
    assert any("repeat" in reason for reason in tucuxi.failures().values())


def test_no_console_is_open(web, tucuxi):
    web.pages = {"http://a.test/": page()}
    log = tucuxi.crawl("a.test", "-L", "INFO").stderr
    assert "scrapy.extensions.corestats.CoreStats" in log
    assert "TelnetConsole" not in log
    assert "RemoteControl" not in log
