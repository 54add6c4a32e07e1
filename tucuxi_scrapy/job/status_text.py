"""A crawl's recent speed and the time that it still needs, and its status in words."""

from collections import deque
from typing import NamedTuple

from rich.filesize import decimal

from tucuxi_scrapy.job.status import LEFT_OUT, Status
from tucuxi_scrapy.utils.terminal import counted, printable, share_text

WINDOW = 30  # seconds

TIME_IS_UP = "It stopped as this run had lasted its max_time."


class Sample(NamedTuple):
    seconds: float
    pages: float
    bytes: float
    done: float  # URLs that have left the queue, fetched or not
    queued: float


class RateWindow:
    def __init__(self, first: Sample) -> None:
        self._samples = deque([first])

    def rates(self, now: Sample) -> Sample:
        """Takes a sample, and gives each figure's change in a second."""
        samples = self._samples
        samples.append(now)
        while now.seconds - samples[1].seconds >= WINDOW:
            samples.popleft()
        span = max(now.seconds - samples[0].seconds, 1e-3)
        rates = Sample(*((new - old) / span for new, old in zip(now, samples[0], strict=True)))
        return rates._replace(pages=max(rates.pages, 0))  # a refresh takes away pages that are gone


def time_left(rates: Sample, queued: int, pages_left: int | None, longest_wait: float) -> float | None:
    """Until the queue is empty or the page limit reached. A growing queue is taken at its present size."""
    ends = []
    if rates.done > 0:
        ends.append(max(queued / (-rates.queued if rates.queued < 0 else rates.done), longest_wait))
    if pages_left is not None and rates.pages > 0:
        at_limit = max(pages_left, 0) / rates.pages
        ends = [at_limit] if rates.queued > 0 else [*ends, at_limit]
    return min(ends, default=None)


def headline(status: Status) -> str:
    parts = [counted(status.pages, "page"), f"{status.pages_rate:.1f} a second"]
    if status.relevant is not None:
        parts.append(f"{share_text(status.relevant / max(status.pages, 1))} {_relevant(status)}")
    parts += [f"{status.queued:,} queued", f"{status.failed:,} failed"]
    if status.state == "paused":
        parts.append(f"paused ({status.reason})")
    elif status.seconds_left is not None:
        parts.append(f"{_left(status)} left")
    return ", ".join(parts)


def details(status: Status, most_errors: int | None = None) -> list[str]:
    def speed(pages: float, size: float) -> str:
        return f"{pages:,.1f} pages and {decimal(int(size))} a second"

    relevant = "" if status.relevant is None else f" ({status.relevant:,} {_relevant(status)})"
    hosts = f"{status.hosts_active:,} active, {status.hosts_ready:,} ready, {status.hosts_waiting:,} waiting"
    waits = [f"{w['host']} for {duration(w['seconds'])} ({w['why']})" for w in status.longest_waits]
    pages = counted(status.pages, "page")
    errors = dict(status.errors)
    left_out = errors.pop(LEFT_OUT, 0)
    rows = {
        "Done": [f"{pages}{relevant}, {decimal(status.bytes)}, in {duration(status.seconds)}"],
        "Sample": [str(status.sample)] if status.sample else [],
        "Now": [speed(status.pages_rate, status.bytes_rate)] if status.is_live else [],
        "Average": [speed(status.average_pages_rate, status.average_bytes_rate)],
        "Queued": [counted(status.queued, "URL")],
        "Left out": [f"{counted(left_out, 'URL')}, by include, exclude or max_depth"] if left_out else [],
        "Robots": status.robots_tags,
        "Hosts": [hosts],
        "Waiting": waits,
        "Errors": [f"{count:,} {kind}" for kind, count in errors.items()][:most_errors],
        "End": [] if status.seconds_left is None else [f"in {_left(status)}"],
    }
    return [
        printable(f"{'' if number else name:9}{line}")
        for name, lines in rows.items()
        for number, line in enumerate(lines)
    ]


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def _relevant(status: Status) -> str:
    return "provisionally relevant" if status.provisional else "relevant"


def _left(status: Status) -> str:
    return f"{status.estimate_kind} {duration(status.seconds_left or 0)}"
