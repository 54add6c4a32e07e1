"""Runs `tucuxi` in processes of its own and with no shell."""

import subprocess
import sys
from pathlib import Path
from threading import Thread

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.processes import APART_FROM_TERMINAL

# -P keeps the folder's own files from being imported. Without -X utf8, Windows writes in a code page.
TUCUXI = [sys.executable, "-P", "-X", "utf8", "-c", "from tucuxi_scrapy.cli import main; main()"]
MAX_SECONDS = 600


def run(cwd: Path, *words: str) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            [*TUCUXI, *words],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=MAX_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise TucuxiError(f"This took more than {MAX_SECONDS // 60} minutes; run it in a terminal.") from None
    except (OSError, ValueError) as error:
        raise TucuxiError(f"The command could not be run ({error}); shorten or correct its text.") from None


def launch(cwd: Path, log: Path, *words: str) -> "subprocess.Popen[bytes]":
    """In a session of its own, so that it outlives this process."""
    with log.open("ab") as file:
        process = subprocess.Popen(
            [*TUCUXI, *words],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            **APART_FROM_TERMINAL,
        )
    Thread(target=process.wait, daemon=True).start()
    return process
