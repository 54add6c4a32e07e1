"""Output for a terminal."""

from collections.abc import Iterable
from typing import TypeVar

Step = TypeVar("Step")


def printable(text: str) -> str:
    """Without the characters that would move the cursor or start an escape sequence."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def tracked(steps: Iterable[Step], description: str, total: int | None = None) -> Iterable[Step]:
    """Shows a progress bar while the steps are taken, if standard error is a terminal."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(steps, description, total, console=console, transient=True, disable=not console.is_terminal)
