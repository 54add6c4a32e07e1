"""Notices a column that has turned constant over a crawl's pages, each of which gives one record."""

from tucuxi_scrapy.wrappers.examples import Record
from tucuxi_scrapy.wrappers.verification import GOOD_FIT
from tucuxi_scrapy.wrappers.wrapper import Wrapper

_MIN_CONSTANT_PAGES = 6


class Variety:
    """Watches the fields that had another value on every marked page, until they show a second value.

    A crawl may meet the books of only one author. So the one value must also be odd for its column,
    be a subject, which pages do not share, or have replaced what a page was marked with.
    """

    def __init__(self, wrapper: Wrapper) -> None:
        self._wrapper = wrapper
        self._marked = {example.url for example in wrapper.examples}
        self._pages: dict[str, set[str]] = {name: set() for name in wrapper.fields if _varies(wrapper, name)}
        self._values: dict[str, str] = {}
        self._noticed: dict[str, str] = {}

    def see(self, url: str, records: list[Record]) -> bool:
        """Whether the page should wait until more pages have shown if its values vary."""
        # Pages that were on their way during a repair were read by the wrapper from before it.
        should_wait = any(row[name] == value for row in records for name, value in self._noticed.items())
        for name in list(self._pages) if records else ():
            if not isinstance(value := records[0][name], str):
                continue
            if self._values.setdefault(name, value) != value or value in self._wrapper.profiles[name].values:
                del self._pages[name]
                continue
            self._pages[name].add(url)
            # Even the first page waits, as a feed cannot take a row back.
            should_wait = should_wait or self._wrapper.profiles[name].is_subject or self._is_odd(name)
        return should_wait

    def constants(self) -> dict[str, str]:
        """Each field that has turned constant, and its value. It is no longer watched."""
        found = {
            name: self._values[name]
            for name, pages in self._pages.items()
            if len(pages) >= _MIN_CONSTANT_PAGES
            and (self._wrapper.profiles[name].is_subject or self._is_odd(name))
        }
        self._pages = {name: pages for name, pages in self._pages.items() if name not in found}
        self._noticed |= found
        return found

    def _is_odd(self, name: str) -> bool:
        fit = self._wrapper.profiles[name].patterns.fit(self._values[name])
        return fit < GOOD_FIT or len(self._marked & self._pages[name]) > 1


def _varies(wrapper: Wrapper, name: str) -> bool:
    values = [value for example in wrapper.examples for value in example.values.get(name, [])[:1]]
    return not wrapper.rules.is_list and len(set(values)) == len(values) > 1
