import os

import forking
import pytest
from harness import Tucuxi, Web
from hypothesis import HealthCheck, settings
from redis_server import RedisServer

from tucuxi_scrapy.tables import output

os.environ["TUCUXI_OFFLINE"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every command that a test starts is compiled again
forking.server_env.update(os.environ)
forking.fork_children()

# Property tests are seeded, and pass however slow the machine is.
settings.register_profile("steady", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("steady")


@pytest.fixture(autouse=True)
def _forget_private_data():
    """Or a test that reads a signed-in job would decide the modes of later tests' files."""
    output._has_private_data.clear()


@pytest.fixture
def real_processes(monkeypatch):
    """Tucuxi's own children, those of its pools and its API, are new interpreters too."""
    monkeypatch.setenv(forking.NO_FORKS, "1")


@pytest.fixture
def web():
    with Web() as web:
        yield web


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture
def tucuxi(tmp_path, web):
    runner = Tucuxi(tmp_path, web)
    yield runner
    for process in runner.started:
        process.kill()
        process.wait()
