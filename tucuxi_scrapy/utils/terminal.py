"""Output for a terminal."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import TypeVar

from tucuxi_scrapy.tables.cells import as_text

Step = TypeVar("Step")


def printable(text: str) -> str:
    """Without the characters that would move the cursor or start an escape sequence."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def counted(number: int, noun: str) -> str:
    """As in "1 page" and "1,200 pages"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def share_text(share: float, decimals: int = 0) -> str:
    """It reads 0% only for none, and 100% only for all."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    is_near_end = 0 < share < 0.01 or 0.99 < share < 1
    return f"{share:.{1 if is_near_end else decimals}%}"


def still_waiting(urls: int) -> str:
    return f"{counted(urls, 'URL')} {'is' if urls == 1 else 'are'} waiting."


def tracked(steps: Iterable[Step], description: str, total: int | None = None) -> Iterable[Step]:
    """Shows a progress bar while the steps are taken, if standard error is a terminal."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(steps, description, total, console=console, transient=True, disable=not console.is_terminal)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(printable(heading)), overflow="fold") for heading in headings), box=None)
    for row in rows:
        table.add_row(*(Text(printable(as_text(value))) for value in row))
    Console().print(table)


def score_text(score: float, threshold: float, decimals: int = 2) -> str:
    """With more decimals where rounding would carry it across the threshold: 0.4996 is not 0.50."""
    texts = (f"{score:.{places}f}" for places in count(decimals))
    return next(text for text in texts if (float(text) >= threshold) == (score >= threshold))
