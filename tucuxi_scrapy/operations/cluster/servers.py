"""A Redis and a scrapyd of a cluster's own: on loopback, behind passwords that no command line shows."""

import base64
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from redis import Redis, RedisError

from tucuxi_scrapy.errors import TucuxiError

HOST = "127.0.0.1"
PROJECT = "tucuxi"
START_SECONDS = 600  # Redis first loads the whole frontier
FOLDER_VARIABLE = "TUCUXI_CLUSTER_CWD"
REDIS_VARIABLE = "TUCUXI_CLUSTER_REDIS"

_SCRAPYD_CONFIG = f"""\
[settings]
{PROJECT} = tucuxi_scrapy.settings

[scrapyd]
runner = tucuxi_scrapy.commands._worker
max_proc = {{workers}}
jobs_to_keep = 10000
poll_interval = 0.1
eggs_dir = eggs
dbs_dir = dbs
logs_dir = {{logs}}
items_dir =
jobs_dir =
unix_socket_path =
"""


def check_installed() -> None:
    missing = []
    if not shutil.which("redis-server"):
        missing.append("redis-server (apt install redis-server, or brew install redis)")
    if not find_spec("scrapyd"):
        missing.append("scrapyd (pip install scrapyd)")
    if missing:
        raise TucuxiError(f"A cluster needs {' and '.join(missing)}; install that and repeat the command.")


class Server:
    """A process with a folder of its own. It holds the cluster's `lock` too, in case it is left behind."""

    def __init__(self, folder: Path, lock: int) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self.folder, self._lock = folder, lock
        self.password = secrets.token_hex(24)
        with socket.create_server((HOST, 0)) as probe:
            self.port = probe.getsockname()[1]

    def check(self) -> None:
        if self._process.poll() is not None:
            raise TucuxiError(f"{self.folder.name} has stopped; see {self.folder / 'server.log'}.")

    @contextmanager
    def _running(self, command: list[str], env: dict[str, str], stdin: str = "") -> Iterator[None]:
        with (self.folder / "server.log").open("ab") as log:
            # In a session of its own, it does not get the terminal's Ctrl-C, so the servers stop in order.
            self._process = process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[self._lock],
                start_new_session=True,
            )
        try:
            assert process.stdin
            with process.stdin:
                process.stdin.write(stdin.encode())
            self._wait_until_ready()
            yield
        finally:
            process.terminate()
            process.wait()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # workers that would not stop

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            self.check()
            with suppress(OSError, RedisError):
                return self._ping()
            time.sleep(0.05)
        raise TucuxiError(f"{self.folder.name} does not answer; see {self.folder / 'server.log'}.")

    def _ping(self) -> None:
        raise NotImplementedError


class RedisServer(Server):
    @property
    def url(self) -> str:
        return f"redis://:{self.password}@{HOST}:{self.port}"

    @contextmanager
    def running(self) -> Iterator[None]:
        lines = [f"bind {HOST}", f"port {self.port}", f"requirepass {self.password}"]
        lines += ["appendonly yes", 'save ""', "pidfile server.pid"]
        with self._running(["redis-server", "-"], dict(os.environ), "\n".join(lines)):
            yield

    def _ping(self) -> None:
        with Redis.from_url(self.url, socket_timeout=5) as client:
            client.ping()


class Scrapyd(Server):
    @contextmanager
    def running(self, workers: int, redis_url: str) -> Iterator[None]:
        shutil.rmtree(self.folder / "dbs", ignore_errors=True)  # what an earlier run left queued
        # Of all the files that scrapyd reads, the nearest scrapy.cfg takes precedence.
        logs = str(self.folder.absolute() / "logs").replace("%", "%%")
        config = _SCRAPYD_CONFIG.format(workers=workers, logs=logs)
        (self.folder / "scrapy.cfg").write_text(config, "utf-8")
        env = os.environ | {
            "SCRAPYD_BIND_ADDRESS": HOST,
            "SCRAPYD_HTTP_PORT": str(self.port),
            "SCRAPYD_UNIX_SOCKET_PATH": "",
            "SCRAPYD_USERNAME": PROJECT,
            "SCRAPYD_PASSWORD": self.password,
            FOLDER_VARIABLE: str(Path.cwd()),
            REDIS_VARIABLE: redis_url,
        }
        with self._running([sys.executable, "-m", "scrapyd", "--pidfile=server.pid"], env):
            yield

    def post(self, action: str, **fields: str | list[str]) -> None:
        self._request(action, urlencode(fields | {"project": PROJECT}, doseq=True).encode())

    def count_unfinished(self) -> int:
        counts = self._request("daemonstatus")
        return int(counts["pending"] + counts["running"])

    def log_of(self, spider: str, job: str) -> Path:
        return self.folder / "logs" / PROJECT / spider / f"{job}.log"

    def _request(self, action: str, form: bytes | None = None) -> Any:
        login = base64.b64encode(f"{PROJECT}:{self.password}".encode()).decode()
        request = Request(
            f"http://{HOST}:{self.port}/{action}.json", form, {"Authorization": f"Basic {login}"}
        )
        with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
            answer = json.load(response)
        if answer["status"] != "ok":
            raise TucuxiError(f"scrapyd refused to {action}: {answer['message'].strip().splitlines()[-1]}")
        return answer

    def _ping(self) -> None:
        self.count_unfinished()
