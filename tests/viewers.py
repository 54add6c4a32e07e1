"""pywb and ReplayWeb.page, started by the commands in the manual."""

import os
import re
import socket
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from harness import TUCUXI, wait_until

ROOT = Path(__file__).parents[1]
PYWB, REPLAYWEB = ROOT / ".venv/pywb/bin", ROOT / ".venv/replaywebpage"
# Nothing but the viewers can be reached.
OFFLINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def manual_commands(heading):
    section = (ROOT / "docs/how-to/archives.md").read_text().partition(f"### {heading}\n")[2]
    return re.findall(r"^    (\S.*)", section.partition("\n#")[0], re.MULTILINE)


def serve_by_manual(tucuxi, heading, before_serving=()):
    """The last command is the server's, and ends with its port. Returns the server's origin."""
    *steps, serving = manual_commands(heading)
    tucuxi.env["no_proxy"] = ""  # the crawl's proxy is still set
    tucuxi.env["PATH"] = os.pathsep.join([str(PYWB), str(TUCUXI.parent), os.environ["PATH"]])
    subprocess.run(
        ["sh", "-ec", "\n".join([*steps, *before_serving])], cwd=tucuxi.folder, env=tucuxi.env, check=True
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    *words, _ = serving.split()
    program = next(word for word in words if "=" not in word)
    with (log_path := tucuxi.folder / f"{program}.log").open("w") as log:
        server = tucuxi.start(*words, port, program="env", stdout=log, stderr=log)

    def is_listening():
        assert server.poll() is None, log_path.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(is_listening)
    return f"http://127.0.0.1:{port}"


def start_pywb(tucuxi, *more_steps):
    """Its collection `site` has the job `archived`."""
    if not (PYWB / "wayback").exists():
        pytest.fail("This test needs pywb; install it with: make pywb")
    return serve_by_manual(tucuxi, "In pywb", more_steps)


def start_replayweb(tucuxi):
    if not REPLAYWEB.exists():
        pytest.fail("This test needs ReplayWeb.page; install it with: make replaywebpage")
    (tucuxi.folder / "package").symlink_to(REPLAYWEB)
    return serve_by_manual(tucuxi, "In ReplayWeb.page")


def load_package(tab, origin, path):
    """Leaves ReplayWeb.page at its list of pages."""
    tab.add_init_script("delete window.showOpenFilePicker")  # a dialog that no test can fill in
    tab.goto(origin)
    tab.locator("input[type=file]").set_input_files(path)
    tab.get_by_role("button", name="Load").click()
    tab.locator("wr-page-entry").first.wait_for()


def show_in_replayweb(tab, url, timestamp=""):
    """Returns the frame that has the page."""

    def go(place=""):
        tab.evaluate("to => { location.hash = to }", f"view=pages{place}")

    # A page that is still loading would put its own address back.
    wait_until(lambda: go() or not tab.locator("wr-coll-replay iframe").count())
    go(f"&url={quote(url, safe='')}&ts={timestamp}")
    return tab.frame_locator("wr-coll-replay iframe")


def show_in_pywb(tab, collection, url, timestamp=""):
    tab.goto(f"{collection}/{timestamp}{'/' if timestamp else ''}{url}")
    return tab.frame_locator("#replay_iframe")
