"""IPv6, the guard on every address, servers with many names, and the roots of trust."""

import socket
import ssl

import pytest
import trustme
from harness import WITH_NAMES, Web, page
from tucuxi_scrapy.middlewares.addresses import SERVER_CONCURRENCY

from tucuxi_scrapy.frontier.admission import INTERNAL
from tucuxi_scrapy.web.http.certificates import bundled_roots

# Every address is loopback. For this run ::1 counts as public, and "turning" changes its answer.
WITH_BOTH_FAMILIES = """
import socket
from tucuxi_scrapy.cli import main
from tucuxi_scrapy.middlewares import addresses
addresses.is_public_address = "::1".__eq__
look_up, turning = socket.getaddrinfo, iter([["::1"]])
def getaddrinfo(name, port, family=0, *more):
    if ":" in name:
        return look_up(name, port, family, *more)
    known = {"six": ["::1"], "private": ["127.0.0.1"]}
    found = next(turning, ["127.0.0.1"]) if "turning" in name else known.get(name[:-5], ["127.0.0.1", "::1"])
    entries = [entry for address in found for entry in look_up(address, port, 0, *more)]
    return [entry for entry in entries if family in (0, entry[0])]
socket.getaddrinfo = getaddrinfo
main()
"""
OWN_RESOLVER = """
from scrapy.resolver import CachingThreadedResolver
from twisted.internet.defer import succeed

class Loopback(CachingThreadedResolver):
    def getHostByName(self, name, timeout=()):
        return succeed("127.0.0.1")
"""
WITH_OTHER_BUNDLE = """
import certifi
from tucuxi_scrapy.cli import main
certifi.where = lambda: "ca.pem"
main()
"""


@pytest.fixture
def web6():
    try:
        server = Web(address="::1")
    except OSError:
        pytest.skip("this machine has no IPv6")
    with server:
        yield server


def test_ipv6_is_used_and_every_address_is_guarded(web6, tucuxi):
    del tucuxi.env["http_proxy"]
    port = web6.server_port
    url = {name: f"http://{name}.test:{port}/" for name in ("seeded", "six", "mixed", "turning", "private")}
    web6.fallback = lambda hit: page(*url.values())
    words = tucuxi.crawl_words(f"{url['seeded']} http://[::1]:{port}/", spider="plain", scope="test")
    with socket.socket() as closed:  # the same port refuses IPv4
        closed.bind(("127.0.0.1", port))
        tucuxi.run_patched(WITH_BOTH_FAMILIES, *words)
    assert tucuxi.failures() == {url["private"]: INTERNAL}
    assert len(tucuxi.urls()) == 5

    with socket.create_server(("127.0.0.1", port)) as private:
        words = tucuxi.crawl_words(url["six"], spider="plain", scope="test", job="second")
        del url["seeded"]
        tucuxi.run_patched(WITH_BOTH_FAMILIES, *words)
        private.setblocking(False)
        with pytest.raises(BlockingIOError):
            private.accept()
    assert tucuxi.urls("second") == sorted(url[name] for name in ("six", "mixed", "turning"))


def test_a_projects_resolver_is_asked_and_guarded(web, tucuxi):
    del tucuxi.env["http_proxy"]
    seeded, other = (f"http://{name}.test:{web.server_port}/" for name in ("seeded", "other"))
    web.pages = {seeded: page(other), other: page()}
    (tucuxi.folder / "names.py").write_text(OWN_RESOLVER)
    tucuxi.env["PYTHONPATH"] = str(tucuxi.folder)
    tucuxi.crawl(seeded, spider="plain", scope="test", settings={"TWISTED_DNS_RESOLVER": "names.Loopback"})
    assert (tucuxi.urls(), tucuxi.failures()) == ([seeded], {other: INTERNAL})


def test_a_server_with_many_names_gets_a_few_requests_at_once(web, tucuxi):
    del tucuxi.env["http_proxy"]
    with Web() as other:
        for server in (web, other):
            server.fallback, server.lag = lambda hit: page(), 0.3
        seeds = [f"http://h{n}.test:{server.server_port}/" for n in range(10) for server in (web, other)]
        words = tucuxi.crawl_words(" ".join(seeds), spider="plain", settings={"DOWNLOAD_DELAY": 0.2})
        tucuxi.run_patched(WITH_NAMES, *words)

    def most_at_once(hits):
        return max(sum(other.arrived <= hit.arrived < other.answered for other in hits) for hit in hits)

    assert tucuxi.urls() == sorted(seeds)
    assert most_at_once(web.hits) <= SERVER_CONCURRENCY < most_at_once(web.hits + other.hits)


def test_the_bundled_roots_are_trusted_by_crawls_and_downloads(tucuxi):
    for name in ("https_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        tucuxi.env.pop(name, None)
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tucuxi.folder / "ca.pem")
    with Web(context) as web:
        web.pages = {f"{web.origin}/": page(), f"{web.origin}/terms.txt": page()}
        web.pages[f"{web.origin}/terms.txt"].body = "bird\nnest\n"
        words = tucuxi.crawl_words(f"{web.origin}/", thesaurus=f"{web.origin}/terms.txt")
        tucuxi.run_patched(WITH_OTHER_BUNDLE, *words)
    assert tucuxi.urls() == [f"{web.origin}/"]


@pytest.mark.parametrize("name", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_roots_that_the_environment_names_take_their_place(monkeypatch, tmp_path, name):
    for each in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(each, raising=False)
    assert bundled_roots()
    monkeypatch.setenv(name, str(tmp_path))
    assert bundled_roots() is None
