"""Says why a wrapper no longer fits its site."""

from tucuxi_scrapy.wrappers.examples import texts_of
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.wrapper import NOT_FOUND, Extraction, Wrapper

# The shares of records in which a field may be missing, or doubtful, without being reported.
MAX_MISSING_SHARE = 0.5
MAX_DOUBTFUL_SHARE = 0.2


def check(wrapper: Wrapper, pages: list[PageMarkup]) -> list[str]:
    """The problems, if any. Pages of another type are ignored, as is a field that a few pages lack."""
    extractions = [(page.url, wrapper.read(page)) for page in pages]
    recognised = [(url, extraction) for url, extraction in extractions if extraction.is_of_page_type]
    if not recognised:
        return ["None of the pages is of the kind that the wrapper was learned from."]
    problems = []
    changed = [
        page.url
        for page, (_, extraction) in zip(pages, extractions, strict=True)
        if extraction.needs_repair and not extraction.is_of_page_type and wrapper.shows_its_kind(page)
    ]
    if len(changed) > len(recognised) or set(changed) & set(wrapper.example_urls):
        problems.append(f"{len(changed)} of the pages seem to have a new design, such as {changed[0]}.")
    for name in wrapper.fields:
        if problem := _frequent_failure(name, recognised) or _loss_on_marked_pages(name, recognised, wrapper):
            problems.append(problem)
    return problems


def _frequent_failure(name: str, extractions: list[tuple[str, Extraction]]) -> str | None:
    total = sum(len(extraction.records) for _, extraction in extractions)
    failures = [
        (url, doubts[name])
        for url, extraction in extractions
        for doubts in extraction.doubts
        if name in doubts
    ]
    is_only_missing = all(reason == NOT_FOUND for _, reason in failures)
    if len(failures) <= total * (MAX_MISSING_SHARE if is_only_missing else MAX_DOUBTFUL_SHARE):
        return None
    url, reason = failures[0]
    return f"{name} fails in {len(failures)} of {total} records; on {url}: {reason}."


def _loss_on_marked_pages(
    name: str, extractions: list[tuple[str, Extraction]], wrapper: Wrapper
) -> str | None:
    marked = {example.url for example in wrapper.examples if example.values.get(name)}
    emptied = [
        url
        for url, extraction in extractions
        if url in marked and not any(texts_of(record[name]) for record in extraction.records)
    ]
    if len(emptied) <= len(marked) / 2:
        return None
    return f"{name} is gone from pages on which it was marked, such as {emptied[0]}."
