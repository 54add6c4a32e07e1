"""A wheel of the tracked files works far from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    environment = os.environ | {"PYTHONPATH": "", "no_proxy": "127.0.0.1"}
    environment.pop("SCRAPY_SETTINGS_MODULE", None)
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def wheel(tmp_path):
    source = tmp_path / "source"
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, cwd=source)
    shutil.rmtree(source)
    return next(tmp_path.glob("*.whl"))


@pytest.fixture
def installed(wheel, tmp_path):
    """A new environment with the wheel in it, which borrows the dependencies of this one."""
    prefix = tmp_path / "environment"
    venv.create(prefix, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", prefix / "bin/python")
    run(*pip, "install", "--no-deps", "--no-index", wheel, cwd=tmp_path)
    packages = next(prefix.glob("lib/*/site-packages"))
    assert [path.name for path in packages.iterdir() if path.suffix != ".dist-info"] == ["tucuxi_scrapy"]
    # A folder named in a .pth file has its own .pth files ignored, and with them the editable install.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return prefix


@pytest.fixture
def seed():
    with subprocess.Popen([sys.executable, ROOT / "examples/serve.py"], stdout=subprocess.PIPE) as server:
        yield server.stdout.readline().decode().split()[-1]
        server.terminate()


def test_an_installed_wheel_crawls_from_any_folder(installed, seed, tmp_path):
    folder = tmp_path / "elsewhere"
    folder.mkdir()
    where = "import tucuxi_scrapy.spiders as spiders; print(spiders.__file__)"
    assert Path(run(installed / "bin/python", "-c", where, cwd=folder).strip()).is_relative_to(installed)

    arguments = ["-a", f"seeds={seed}", "-a", f"thesaurus={ROOT / 'examples/birds.txt'}"]
    options = ["-s", "DOWNLOAD_DELAY=0", "-O", "pages.jsonl"]
    run(installed / "bin/tucuxi", "crawl", "focused", *arguments, *options, cwd=folder)

    pages = [json.loads(line) for line in (folder / "pages.jsonl").read_bytes().splitlines()]
    assert any(page["url"].endswith("/albatross.html") and page["relevant"] for page in pages)
