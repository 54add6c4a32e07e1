"""Learns, for each kind of URL on a host, whether rendering changes anything."""

from tucuxi_scrapy.crawling.render.signs import ScriptDependence
from tucuxi_scrapy.frontier.base import Frontier
from tucuxi_scrapy.web.urls.normalising import origin_of

COUNTERS = "rendering"
# Renderings that changed nothing, after which pages of the kind are left as they come.
_TRIES = {ScriptDependence.FINISHED: 0, ScriptDependence.DOUBTFUL: 2, ScriptDependence.SHELL: 10}
_TRIES_PER_CHANGE = 5
_LEAST_GAIN = 0.1  # of a page's text or links


class RenderingPolicy:
    """Its counts are in the frontier, so they outlive a run and serve every worker."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier

    def should_render(self, url: str, dependence: ScriptDependence) -> bool:
        if dependence is ScriptDependence.NO_SCRIPTS:
            return False
        changed, unchanged = _key(url, "changed"), _key(url, f"unchanged {dependence.value}")
        counts = self._frontier.counters(
            COUNTERS, [changed, unchanged, _key(url, f"changed {dependence.value}")]
        )
        # That others of its kind changed earns a page that looks finished one try.
        tries = max(_TRIES[dependence], changed in counts)
        return counts.get(unchanged, 0) < tries + _TRIES_PER_CHANGE * counts.get(
            f"{changed} {dependence.value}", 0
        )

    def learn(self, url: str, dependence: ScriptDependence, has_changed: bool) -> None:
        outcomes = (
            ["changed", f"changed {dependence.value}"] if has_changed else [f"unchanged {dependence.value}"]
        )
        self._frontier.increment_counters(COUNTERS, {_key(url, outcome): 1 for outcome in outcomes})


def has_grown(before: int, after: int) -> bool:
    return after > (1 + _LEAST_GAIN) * before


def _key(url: str, outcome: str) -> str:
    """URLs are of one kind if they share their first folder, less its digits."""
    origin = origin_of(url)
    folder, slash, _ = url[len(origin) + 1 :].partition("#")[0].partition("?")[0].partition("/")
    return f"{origin}/{''.join(filter(str.isalpha, folder))[:40] if slash else ''} {outcome}"
