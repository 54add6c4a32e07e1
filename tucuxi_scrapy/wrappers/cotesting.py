"""Co-Testing: where forward and backward rules disagree, one is wrong, so a mark there teaches most."""

from collections.abc import Iterable
from typing import NamedTuple

from tucuxi_scrapy.wrappers.examples import Value
from tucuxi_scrapy.wrappers.landmarks import Extent
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.voting import FieldRules
from tucuxi_scrapy.wrappers.wrapper import Wrapper

CERTAIN = 2  # the doubt of a value that is withheld until its page is marked


class Contention(NamedTuple):
    url: str
    field: str
    readings: dict[str, Value]  # by the way of reading


def contentions(wrapper: Wrapper, pages: Iterable[PageMarkup], top: int) -> list[Contention]:
    """The `top` pages with most doubt, each with the field that is most in doubt."""
    ranked = []
    for page in pages:
        if doubts := _doubts(wrapper, page):
            ranked.append((sum(doubt for doubt, _ in doubts), doubts[0][1]))
    return [contention for _, contention in sorted(ranked, key=lambda item: -item[0])[:top]]


def _doubts(wrapper: Wrapper, page: PageMarkup) -> list[tuple[float, Contention]]:
    """Each contended field at its worst record, the worst field first."""
    worst: dict[str, tuple[float, Contention]] = {}
    for scope, record in wrapper.rules.records(page):
        if not any(found.value for found in record.values()):
            continue  # a page of another kind teaches nothing
        for name, found in record.items():
            field, doubt = wrapper.rules.fields[name], 1 - found.agreement
            if field.heading or (name in worst and worst[name][0] >= doubt):
                continue
            if found.value and (other := wrapper.profiles[name].other_reading(found, page)):
                worst[name] = CERTAIN, Contention(page.url, name, {"here": found.value, "elsewhere": other})
                continue
            forward, backward = _reading(field, scope, False), _reading(field, scope, True)
            if forward != backward and len({rule.backward for one in field.ensembles for rule in one}) > 1:
                # Two values contend more than a value and silence do.
                readings = {"forwards": forward, "backwards": backward}
                worst[name] = doubt + 0.5 * bool(found.rivals), Contention(page.url, name, readings)
    return sorted(worst.values(), key=lambda item: -item[0])


def _reading(field: FieldRules, scope: Extent, backward: bool) -> Value:
    ensembles = [[rule for rule in ensemble if rule.backward == backward] for ensemble in field.ensembles]
    return field.model_copy(update={"ensembles": ensembles}).read(scope).value
