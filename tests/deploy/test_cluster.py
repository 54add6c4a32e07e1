"""`tucuxi cluster`, with a real Redis and a real scrapyd."""

import re
import signal
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from harness import finish, wait_until
from redis import AuthenticationError, Redis

WORDS = ["cluster", "national", "-a", "seeds=seeds.txt", "-a", "contact=ops@example.org", "--workers", "2"]


def port_in(log, pattern):
    return int(re.findall(pattern, log.read_text())[-1])


def test_a_cluster_stops_on_ctrl_c_and_resumes(web, tucuxi, tmp_path):
    pages = web.tree(60, hosts=3)
    web.lag = 0.5
    (tmp_path / "seeds.txt").write_text("http://h0.test/0\n+h1.test\n+h2.test\n")
    words = [*WORDS, "-s", "DOWNLOAD_DELAY=0"]
    process = tucuxi.start(*words)
    try:
        wait_until(lambda: len(web.asked()) > 3 or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        [folder] = tmp_path.glob("jobs/*")
        redis = port_in(folder / "redis/server.log", r"port=(\d+)")
        scrapyd = port_in(folder / "scrapyd/server.log", r"http://127\.0\.0\.1:(\d+)")
        with Redis("127.0.0.1", redis, retry=None) as client, pytest.raises(AuthenticationError):
            client.ping()
        with pytest.raises(HTTPError, match="401"):
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{scrapyd}/daemonstatus.json")
    finally:
        process.send_signal(signal.SIGINT)
    assert "repeat the command" in finish(process, 130).stderr
    assert len(web.asked()) < len(pages)
    assert not list(folder.glob("*/server.pid"))

    web.lag = 0
    assert re.search(f"60 pages. To get them: .*tucuxi export {folder}/worker-\\*", tucuxi.run(*words).stderr)
    assert tucuxi.urls(*folder.glob("worker-*")) == sorted(pages) == sorted(web.asked())
    # scrapyd logs each worker's command line.
    assert not [log for log in folder.rglob("*.log") if re.search(r"[0-9a-f]{48}", log.read_text())]


def test_a_mistake_starts_nothing(tucuxi, tmp_path):
    assert "seeds.txt" in tucuxi.refusal(*WORDS)
    assert not list(tmp_path.iterdir())


def test_a_missing_redis_is_one_line(tucuxi, tmp_path):
    tucuxi.env["PATH"] = str(tmp_path)
    [line] = tucuxi.run(*WORDS, status=1).stderr.splitlines()
    assert "install redis-server" in line


def test_a_cluster_starts_from_a_manifest(web, tucuxi):
    pages = web.tree(4, hosts=1)
    tucuxi.crawl("h0.test/0", spider="plain")
    tucuxi.run("export", "job", "manifest", "-o", "job.json")
    tucuxi.run("cluster", "plain", "-a", "manifest=job.json", "-a", "job=copy", "-s", "DOWNLOAD_DELAY=0")
    assert tucuxi.urls(*tucuxi.folder.glob("copy/worker-*")) == sorted(pages)
