"""Co-Testing: where forward and backward rules disagree, one is wrong, so a mark there teaches most."""

from collections.abc import Iterable
from typing import NamedTuple

from tucuxi_scrapy.wrappers.examples import Value
from tucuxi_scrapy.wrappers.landmarks import Extent
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.voting import FieldRules
from tucuxi_scrapy.wrappers.wrapper import Wrapper

# A field's priority is the share of its rules that disagree, from 0 to 1, unless one of these applies.
_WITHHELD_PRIORITY = 2  # the value is withheld until its page is marked
_CONFLICT_BONUS = 0.5  # the rules give two different values, not a value and nothing


class Contention(NamedTuple):
    url: str
    field: str
    readings: dict[str, Value]  # the conflicting values, by how each was found


def contentions(wrapper: Wrapper, pages: Iterable[PageMarkup], top: int) -> list[Contention]:
    """The `top` pages that are most worth marking, each with its most disputed field."""
    ranked = []
    for page in pages:
        if contended := _contended_fields(wrapper, wrapper.view.of(page)):
            ranked.append((sum(priority for priority, _ in contended), contended[0][1]))
    return [contention for _, contention in sorted(ranked, key=lambda item: -item[0])[:top]]


def _contended_fields(wrapper: Wrapper, page: PageMarkup) -> list[tuple[float, Contention]]:
    """The fields on which the rules disagree, each with its priority, highest first."""
    worst: dict[str, tuple[float, Contention]] = {}
    for extent, record in wrapper.rules.records(page):
        if not any(result.value for result in record.values()):
            continue  # a page of another type is not worth marking
        for name, result in record.items():
            field, priority = wrapper.rules.fields[name], 1 - result.agreement
            if field.heading or (name in worst and worst[name][0] >= priority):
                continue
            if result.value and (other := wrapper.profiles[name].alternative_value(result, page)):
                worst[name] = (
                    _WITHHELD_PRIORITY,
                    Contention(page.url, name, {"here": result.value, "elsewhere": other}),
                )
                continue
            forward, backward = (
                _value_in_direction(field, extent, False),
                _value_in_direction(field, extent, True),
            )
            if forward != backward and len({rule.backward for one in field.ensembles for rule in one}) > 1:
                values = {"forwards": forward, "backwards": backward}
                priority += _CONFLICT_BONUS * bool(result.alternatives)
                worst[name] = priority, Contention(page.url, name, values)
    return sorted(worst.values(), key=lambda item: -item[0])


def _value_in_direction(field: FieldRules, extent: Extent, backward: bool) -> Value:
    ensembles = [[rule for rule in ensemble if rule.backward == backward] for ensemble in field.ensembles]
    return field.model_copy(update={"ensembles": ensembles}).read(extent).value
