import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import Tucuxi, Web
from magazine import PAGES, crawl_words

from tucuxi_scrapy.job.reader import Job


class Crawled(NamedTuple):
    job: Path
    feed: Path
    summary: str


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """A crawl of the whole magazine. Tests only read it."""
    folder = tmp_path_factory.mktemp("magazine")
    with Web() as web:
        web.pages, tucuxi = PAGES, Tucuxi(folder, web)
        done = tucuxi.run(*crawl_words(tucuxi, PAGES, "-O", "feed.jsonl"))
    return Crawled(folder / "job", folder / "feed.jsonl", done.stdout + done.stderr)


@pytest.fixture(scope="session")
def features(whole):
    with Job(whole.job) as job:
        return job.latest_features()


@pytest.fixture
def job(whole, tmp_path):
    """A copy of that crawl's job, to change."""
    return shutil.copytree(whole.job, tmp_path / "job")
