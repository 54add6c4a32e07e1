"""Says why a wrapper no longer fits its site."""

from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.verification import texts_of
from tucuxi_scrapy.wrappers.wrapper import NOT_FOUND, Wrapper

TOLERATED = {True: 0.5, False: 0.2}  # the share of records in which a field may be missing, or doubtful


def check(wrapper: Wrapper, pages: list[PageMarkup]) -> list[str]:
    """No reasons if it fits. Pages of another kind, and a field that a few pages lack, are none."""
    readings = [(page.url, wrapper.read(page)) for page in pages]
    fitting = [(url, reading) for url, reading in readings if reading.is_kind]
    if not fitting:
        return ["None of the pages is of the kind that the wrapper was learned from."]
    problems = []
    changed = [url for url, reading in readings if reading.troubled and not reading.is_kind]
    if len(changed) > len(fitting) or set(changed) & set(wrapper.example_urls):
        problems.append(f"{len(changed)} of the pages seem to have a new design, such as {changed[0]}.")
    total = sum(len(reading.records) for _, reading in fitting)
    for name in wrapper.fields:
        doubts = [(url, d[name]) for url, reading in fitting for d in reading.doubts if name in d]
        marked = {example.url for example in wrapper.examples if example.values.get(name)}
        emptied = [
            url for url, r in fitting if url in marked and not any(texts_of(row[name]) for row in r.records)
        ]
        if doubts and len(doubts) > total * TOLERATED[all(reason == NOT_FOUND for _, reason in doubts)]:
            url, reason = doubts[0]
            problems.append(f"{name} fails in {len(doubts)} of {total} records; on {url}: {reason}.")
        elif len(emptied) > len(marked) / 2:
            problems.append(f"{name} is gone from pages on which it was marked, such as {emptied[0]}.")
    return problems
