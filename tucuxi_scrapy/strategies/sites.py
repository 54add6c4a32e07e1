"""Site mode: a site, once reached, is explored before any that is reached later."""

from tucuxi_scrapy.frontier.base import SEED_PRIORITY, Frontier
from tucuxi_scrapy.strategies.base import CRAWL_COUNTERS

_FIRST = SEED_PRIORITY / 2
_STEP = 2000  # more than any two priorities differ by


def stay_on(host: str, frontier: Frontier) -> None:
    """Overrides the favour that a strategy gave. A host that must wait is passed over, as always."""
    key = f"site {host}"
    stored = frontier.counters(CRAWL_COUNTERS, [key, "sites"])
    place = stored.get(key) or stored.get("sites", 0) + 1
    if key not in stored:
        frontier.increment_counters(CRAWL_COUNTERS, {key: place, "sites": 1})
    frontier.set_host_priority(host, max(_FIRST - _STEP * place, _STEP))
