"""Which URLs belong to a crawl."""

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.prefixes import Prefix, PrefixSet, parse_prefix, prefix_of_seed, site_and_path
from tucuxi_scrapy.web.seeds import Seeds


class Scope:
    """The URLs under an accepted prefix and under no rejected one.

    The seed file's + lines are always accepted. So are `domains`, the `scope` argument, or, without any,
    the seeds' own prefixes. `whole_web` accepts everything if there are neither domains nor + lines.
    """

    def __init__(self, seeds: Seeds, domains: str = "", *, whole_web: bool = False) -> None:
        named = [_domain(word) for word in domains.replace(",", " ").replace(";", " ").split()]
        accepted = named + seeds.accept
        if whole_web and not accepted:
            named = accepted = [Prefix("")]
        self._seeds_widen = not named
        self._accepted, self._rejected = PrefixSet(), PrefixSet()
        for prefix in accepted:
            self._accepted.add(prefix)
        for prefix in seeds.reject:
            self._rejected.add(prefix)
        for url in seeds.urls:
            self.add_seed(url)

    def add_seed(self, url: str) -> None:
        """Takes in the prefix of a seed, or of where one redirects to, unless domains were named."""
        if self._seeds_widen:
            self._accepted.add(prefix_of_seed(url))

    def allows(self, url: str) -> bool:
        site, path = site_and_path(url)
        return self._accepted.find(site, path) is not None and self._rejected.find(site, path) is None

    def why(self, url: str) -> str:
        """The rule that decides about a URL."""
        for verdict, prefixes in (("rejected", self._rejected), ("accepted", self._accepted)):
            if found := prefixes.find(*site_and_path(url)):
                return f"{verdict} by the rule for {Prefix(*found)}"
        return "under no accepted prefix"


def _domain(word: str) -> Prefix:
    prefix = None if word[0] in "+-(" else parse_prefix(word.rstrip("/"))
    if not prefix or prefix.path not in (None, "/"):
        raise InputError(
            f"The scope {word[:200]!r} is not a domain; give domains such as it or example.org, "
            "and put paths and exclusions in the seed file as + and - lines."
        )
    return prefix
