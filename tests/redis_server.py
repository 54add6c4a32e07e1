"""A real Redis on loopback, and frontiers in it whose clock a test moves."""

import shutil
import socket
import subprocess
from contextlib import suppress

import pytest
from harness import wait_until
from redis import Redis, RedisError

from tucuxi_scrapy.frontier.redis import RedisFrontier
from tucuxi_scrapy.frontier.redis_client import RedisClient


class RedisServer:
    def __init__(self, folder):
        if not shutil.which("redis-server"):
            pytest.fail("These tests need redis-server; install it, as in: apt-get install redis-server")
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.folder, self.url = folder, f"redis://:sesame@127.0.0.1:{self.port}"
        self.client = Redis.from_url(self.url)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *args):
        self.kill()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--requirepass", "sesame"]
        self.process = subprocess.Popen(
            ["redis-server", *options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        wait_until(self.answers)

    def answers(self):
        with suppress(RedisError):
            return self.client.ping()

    def kill(self):
        self.process.kill()
        self.process.wait()


class StillLine(RedisClient):
    source = RedisClient.source.replace("redis.call('TIME')", "{redis.call('GET', 'clock'), 0}")


class RedisStore:
    def __init__(self, server):
        self.client = server.client
        self.client.set("clock", 1000)

    def open(self, worker="one", gap=0.0):
        """With no heartbeat but the test's own."""
        frontier = RedisFrontier(StillLine(self.client, "test:", gap))
        frontier.open_crawl({}, [])
        frontier.client.worker = worker
        frontier.client.ask("join", False, "")
        return frontier

    def pass_time(self, seconds):
        self.client.incrby("clock", seconds)

    def reopen_after_death(self):
        return self.open()
