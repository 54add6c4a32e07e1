"""What reaches the WARC files of large, cut and encrypted replies, and how the files are kept whole."""

import gzip
import random
import resource
import select
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from hashlib import sha1
from io import BytesIO
from itertools import chain, repeat
from threading import Event
from typing import NamedTuple

import pytest
import trustme
from harness import Handler, Reply, Web, page
from warcio import ArchiveIterator

from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.crawling.archive.reading import UnreadableRecordError, read_records
from tucuxi_scrapy.crawling.archive.records import BLOCK_BYTES, Description, warcinfo
from tucuxi_scrapy.crawling.archive.warc_index import INDEX
from tucuxi_scrapy.crawling.archive.writer import ArchiveWriter, Exchange

SITE = "http://a.test"
MB = 2**20
NOISE = random.Random(0).randbytes(MB)
VIDEO = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: video/mp4\r\n"
# Not getrusage, whose peak begins at that of the process that started this one.
WITH_PEAK_MEMORY = """
import atexit
from tucuxi_scrapy.cli import main
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
main()
"""


class Capture(NamedTuple):
    fields: dict
    body_hash: str


def captures(folder):
    """The replies, as another library reads and checks them."""
    found = []
    for path in warc_files(folder):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                stream, hashed = record.content_stream(), sha1()
                while block := stream.read(MB):
                    hashed.update(block)
                record.raw_stream.read()
                if record.rec_type in ("response", "revisit"):
                    found.append(Capture(dict(record.rec_headers.headers), hashed.hexdigest()))
    return found


def by_name(folder):
    return {each.fields["WARC-Target-URI"].rpartition("/")[2]: each for each in captures(folder)}


def hash_of(*blocks):
    hashed = sha1()
    for block in blocks:
        hashed.update(block)
    return hashed.hexdigest()


def video(megabytes, announced=None):
    head = VIDEO + b"Content-Length: %d\r\n\r\n" % ((announced or megabytes) * MB)
    return Reply(raw=[head, *repeat(NOISE, megabytes)])


def chunked_video(megabytes):
    chunks = repeat(b"%x\r\n%b\r\n" % (MB, NOISE), megabytes)
    return Reply(raw=[VIDEO + b"Transfer-Encoding: chunked\r\n\r\n", *chunks, b"0\r\n\r\n"])


def embed(web, files, site=SITE, head=""):
    web.pages = {f"{site}/{name}": reply for name, reply in files.items()}
    web.pages[f"{site}/"] = page(head=head, text="".join(f"<video src={name}></video>" for name in files))


def test_a_video_past_the_limit_for_pages_is_archived_whole_and_never_in_memory(tucuxi, web):
    style = Reply(" " * 5 * MB + "p{background:url(w.png)}", headers={"Content-Type": "text/css"})
    files = {"film": video(250), "clip": video(6), "same": video(6), "chunks": chunked_video(5)}
    embed(web, files | {"cut": video(5, announced=9), "endless": video(0, announced=10**6), "s.css": style})
    words = tucuxi.crawl_words(f"{SITE}/", spider="plain", archive="true", settings={"RETRY_TIMES": 0})
    peak_kb = tucuxi.run("-c", WITH_PEAK_MEMORY, *words, program=sys.executable).stdout.split()[-1]
    assert int(peak_kb) < 250 * 1024

    found = by_name(tucuxi.folder / "job")
    assert found["film"].body_hash == hash_of(*repeat(NOISE, 250))
    assert found["chunks"].body_hash == found["cut"].body_hash == hash_of(NOISE * 5)
    assert {found[name].fields["WARC-Type"] for name in ("clip", "same")} == {"response", "revisit"}
    cuts = {name: why for name, each in found.items() if (why := each.fields.get("WARC-Truncated"))}
    revisit = next(name for name in ("clip", "same") if found[name].fields["WARC-Type"] == "revisit")
    assert cuts == {"cut": "disconnect", "endless": "length", revisit: "length"}
    assert "w.png" in found
    assert {url.rpartition("/")[2] for url in tucuxi.failures()} - {"w.png"} == {"cut", "endless"}


def test_a_reply_past_a_limit_of_the_users_is_archived_as_truncated(tucuxi, web):
    def stalling():
        yield VIDEO + b"Content-Length: 9\r\n\r\nbird"
        web.closing.wait()

    embed(web, {"large": video(4), "chunks": chunked_video(9), "slow": Reply(raw=stalling())})
    limits = {"DOWNLOAD_MAXSIZE": 3 * MB, "DOWNLOAD_TIMEOUT": 2, "RETRY_TIMES": 0}
    tucuxi.crawl(f"{SITE}/", spider="plain", archive="true", settings=limits)
    found = by_name(tucuxi.folder / "job")
    cuts = {name: why for name, each in found.items() if (why := each.fields.get("WARC-Truncated"))}
    assert cuts == {"large": "length", "chunks": "length", "slow": "time"}
    assert found["slow"].body_hash == hash_of(b"bird")
    assert 3 * MB < sum(path.stat().st_size for path in warc_files(tucuxi.folder / "job")) < 4 * MB


def test_a_video_that_fills_the_disk_stops_the_crawl_and_the_next_run_has_it(tucuxi, web):
    embed(web, {"film": chunked_video(8)})
    words = tucuxi.crawl_words(f"{SITE}/", spider="plain", archive="true")
    full = tucuxi.run(
        *words, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5 * MB,) * 2)
    )
    assert "make room" in full.stderr.splitlines()[-1]
    assert "film" not in by_name(tucuxi.folder / "job")
    tucuxi.run(*words)
    assert by_name(tucuxi.folder / "job")["film"].body_hash == hash_of(NOISE * 8)
    assert (tucuxi.urls(), tucuxi.failures()) == ([f"{SITE}/"], {})


class Tunnel(Handler):
    """Leads to the test's own TLS server, whatever host is named."""

    def do_CONNECT(self):  # noqa: N802
        with socket.create_connection(self.server.tunnel_to) as far:
            self.wfile.write(b"HTTP/1.1 200 Tunnel\r\n\r\n")
            other = {self.connection: far, far: self.connection}
            while data := (ready := select.select(other, [], [])[0][0]).recv(MB):
                other[ready].sendall(data)
        self.close_connection = True


def test_https_is_archived_in_the_clear_directly_and_through_a_tunnel(tucuxi, web):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "a.test").configure_cert(context)
    authority.cert_pem.write_to_path(tucuxi.folder / "ca.pem")
    proxy = web.origin.replace("//", "//user:SECRET@")
    tucuxi.env |= {"SSL_CERT_FILE": "ca.pem", "no_proxy": "127.0.0.1", "https_proxy": proxy}
    files = {
        "chunks": chunked_video(3),
        "closed": Reply(raw=[VIDEO, b"\r\nbird"]),
        "cut": video(1, announced=2),
    }
    with Web(context) as secure:
        web.RequestHandlerClass, web.tunnel_to = Tunnel, secure.server_address
        addresses = {secure.origin: "127.0.0.1", "https://a.test": None}
        embed(secure, files, secure.origin)
        secure.fallback = lambda hit: secure.pages.get(hit.url.replace("https://a.test", secure.origin))
        seeds = " ".join(f"{site}/" for site in addresses)
        tucuxi.crawl(seeds, spider="plain", archive="true", settings={"RETRY_TIMES": 0})

    found = {each.fields["WARC-Target-URI"]: each for each in captures(tucuxi.folder / "job")}
    assert set(found) == set(secure.asked(robots=True))
    held = {each.fields["WARC-Record-ID"]: each.body_hash for each in found.values()}
    front = secure.pages[f"{secure.origin}/"].body.encode()
    for site, address in addresses.items():
        for name, body in {"": front, "chunks": NOISE * 3, "closed": b"bird", "cut": NOISE}.items():
            fields = found[f"{site}/{name}"].fields
            assert held[fields.get("WARC-Refers-To", fields["WARC-Record-ID"])] == hash_of(body)
            assert fields.get("WARC-IP-Address") == address
            assert ("WARC-Truncated" in fields) == (name == "cut" or fields["WARC-Type"] == "revisit")
    stored = b"".join(gzip.decompress(path.read_bytes()) for path in warc_files(tucuxi.folder / "job"))
    assert stored.count(b"\r\n\r\nGET /closed HTTP/1.1\r\n") == 2
    assert not any(word in stored for word in (b"CONNECT", b"200 Tunnel", b"Proxy-Authorization"))


def exchange(name, body):
    request, head = b"GET / HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 OK\r\n\r\n"
    return Exchange(f"{SITE}/{name}", datetime.now(UTC), None, request, 200, head, body)


def test_files_are_mended_wherever_they_are_cut_and_revisits_refer_to_what_is_held(tmp_path):
    chance = random.Random(1)
    for run in range(12):
        writer = ArchiveWriter(tmp_path, file_bytes=3000)
        for number in range(8):
            writer.add(exchange(number, chance.choice([bytes, BytesIO])(b"%d" % chance.randrange(30))))
        writer.close()
        replies = [each.fields for each in captures(tmp_path)]
        held = {
            r["WARC-Record-ID"]: r["WARC-Payload-Digest"] for r in replies if r["WARC-Type"] == "response"
        }
        assert len(set(held.values())) == len(held)
        for revisit in (each for each in replies if each["WARC-Type"] == "revisit"):
            assert held[revisit["WARC-Refers-To"]] == revisit["WARC-Payload-Digest"]
        for path in warc_files(tmp_path):
            assert list(read_records(path))[-1].end == path.stat().st_size < 5000
        path.write_bytes(path.read_bytes()[: chance.randrange(path.stat().st_size)])
        if run % 3 == 0:
            (tmp_path / INDEX).unlink()


def test_a_record_that_is_cut_anywhere_ends_its_file_and_a_damaged_one_is_an_error(tmp_path):
    path, whole = tmp_path / "a.warc.gz", warcinfo("a.warc.gz", Description())
    for size in range(len(whole)):
        path.write_bytes(whole + whole[:size])
        assert [each.end for each in read_records(path)] == [len(whole)]
    for damaged in (bytes(100), whole[:-8] + bytes(8)):
        path.write_bytes(whole + damaged)
        with pytest.raises(UnreadableRecordError):
            list(read_records(path))


def test_a_page_does_not_wait_for_a_video_and_one_given_up_halfway_leaves_nothing(tmp_path):
    halfway, may_go_on = Event(), Event()

    class Pausing(BytesIO):
        def read(self, size):
            if any(path.stat().st_size > 2 * BLOCK_BYTES for path in warc_files(tmp_path)):
                halfway.set()
                may_go_on.wait(60)
            return super().read(size)

    writer = ArchiveWriter(tmp_path)
    writer.add(exchange("clip", BytesIO(b"clip")))
    with ThreadPoolExecutor() as threads:
        with Pausing(NOISE * 5) as film:
            adding = threads.submit(writer.add, exchange("film", film))
            assert halfway.wait(60)
            writer.add(exchange("page", b"page"))
            assert not adding.done()
        may_go_on.set()
        assert "closed file" in str(adding.exception())
    writer.add(exchange("again", BytesIO(NOISE * 5)))
    writer.close()
    found = by_name(tmp_path)
    assert set(found) == {"clip", "page", "again"}
    assert found["again"].body_hash == hash_of(NOISE * 5)


@pytest.mark.parametrize(
    "change",
    [
        "limits.STREAM_BYTES = 10 * 2**20",
        # A disk with 30 MB to spare, which the download uses up.
        "limits.shutil = NS(disk_usage=lambda _: NS(free=next(free) * 2**20))",
    ],
)
def test_an_endless_file_is_cut_off(tucuxi, web, change):
    embed(web, {"radio": Reply(raw=chain([VIDEO + b"\r\n"], repeat(NOISE)))})
    script = f"""
from itertools import count
from types import SimpleNamespace as NS
from tucuxi_scrapy.cli import main
from tucuxi_scrapy.crawling import limits
free = count(230, -1)
{change}
main()
"""
    tucuxi.run_patched(script, *tucuxi.crawl_words(f"{SITE}/", spider="plain", archive="true"))
    assert by_name(tucuxi.folder / "job")["radio"].fields["WARC-Truncated"] == "length"
    assert 9 * MB < sum(path.stat().st_size for path in warc_files(tucuxi.folder / "job")) < 12 * MB
    assert tucuxi.failures()[f"{SITE}/radio"].startswith("not archived: larger")
