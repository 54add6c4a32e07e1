"""Fixtures for a module whose tests share one web, one folder and one console."""

import pytest
from harness import Tucuxi, Web, finish


@pytest.fixture(scope="module")
def web():
    with Web() as web:
        yield web


@pytest.fixture(scope="module")
def tucuxi(tmp_path_factory, web):
    runner = Tucuxi(tmp_path_factory.mktemp("my crawls"), web)
    yield runner
    for process in runner.started:
        process.kill()
        process.wait()
    for job in runner.folder.rglob("job.sqlite"):
        job.with_name("stop").touch()


@pytest.fixture(scope="module")
def console(tucuxi):
    tucuxi.env["no_proxy"] = "127.0.0.1"
    return tucuxi.start("serve", forked=True).stdout.readline().split()[-1]


def paste(tucuxi, command):
    """Into a terminal in another folder, which has nothing on its PATH."""
    return finish(tucuxi.start("-c", f"PATH=/nowhere\n{command}", program="sh", cwd="/"))


def press(tab, name, role="button"):
    with tab.expect_navigation():
        tab.get_by_role(role, name=name, exact=True).click()
