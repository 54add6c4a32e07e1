"""Learns new rules from the places at which a repair found the fields, and keeps those that prove right."""

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.examples import Record, texts_of
from tucuxi_scrapy.wrappers.learn.induction import LocatedRecords, induce_located
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.patterns import MANY_VALUES
from tucuxi_scrapy.wrappers.repair.rows import Matches, Row, cut_into_rows
from tucuxi_scrapy.wrappers.rules import ExtractionRules
from tucuxi_scrapy.wrappers.verification import GOOD_FIT, FieldProfile
from tucuxi_scrapy.wrappers.wrapper import Extraction, Wrapper

FIRST_MARKS, ROUNDS = 5, 4  # pages that rules are learned from; then those that they get wrong are added
MIN_REPRODUCED = 0.8  # the share of the matches that new rules must reproduce


def fails(extraction: Extraction, name: str) -> bool:
    """A few rows of a list may simply lack the field."""
    doubted = sum(name in doubts for doubts in extraction.doubts)
    return not extraction.is_of_page_type or 2 * doubted > len(extraction.doubts)


def with_new_field(
    wrapper: Wrapper,
    name: str,
    matches: Matches,
    failed: dict[PageMarkup, Extraction],
    good: dict[PageMarkup, Extraction],
) -> Wrapper | None:
    def gain(candidate: Wrapper) -> int:
        """Pages that read as they should, less those that read something else."""
        values = {page: field_texts(candidate.read_any_page(page).records[:1], name) for page in wanted}
        return sum(1 if values[page] == wanted[page] else -bool(values[page]) for page in wanted)

    wanted = {page: {page.value(span) for span in spans} for page, spans in matches.items()}
    if all(
        not fails(failed[page], name) and field_texts(failed[page].records, name) == wanted[page]
        for page in matches
    ):
        return None
    rules = _relearn({page: [{name: spans}] for page, spans in matches.items()}, wrapper)
    if not rules:
        return None
    wanted |= {page: field_texts(extraction.records, name) for page, extraction in list(good.items())[:15]}
    # The first wins a tie, so the old rules stay unless they do harm: a page in the old design may yet come.
    options = [wrapper.rules.with_field(name, rules, beside=beside) for beside in (True, False)]
    if good:
        options.append(rules.with_field(name, wrapper.rules, beside=True))  # the old rules first
    candidates = [_with_rules(wrapper, option, {name: matches}) for option in options]
    best = max([wrapper, *candidates], key=gain)
    return None if best is wrapper else best


def field_texts(records: list[Record], name: str) -> set[str]:
    return {text for record in records for text in texts_of(record[name])}


def with_new_list(
    wrapper: Wrapper, matches: dict[str, Matches], good: dict[PageMarkup, Extraction]
) -> Wrapper | None:
    pages = dict.fromkeys(page for found in matches.values() for page, spans in found.items() if spans)
    rows = {
        page: cut_into_rows(
            page, {name: found.get(page, []) for name, found in matches.items()}, wrapper.rules.fields
        )
        for page in pages
    }
    rules = _relearn({page: found for page, found in rows.items() if found}, wrapper)
    if not rules or not rules.is_list:
        return None
    # A field that was not found stays, without rules: those of the old list would read anything.
    blank = {
        n: f.model_copy(update={"ensembles": [], "optional": True}) for n, f in wrapper.rules.fields.items()
    }
    rules = ExtractionRules(listing=rules.listing, fields=blank | rules.fields)
    new = with_new_design(_with_rules(wrapper, rules, matches), matches)
    return _beside_old_list(new, wrapper, good) if good else new


def _beside_old_list(new: Wrapper, old: Wrapper, good: dict[PageMarkup, Extraction]) -> Wrapper | None:
    """Both designs are read, if the new one has every field and the old pages read as they did."""
    both = new.model_copy(update={"rules": new.rules.model_copy(update={"former": old.rules})})
    is_whole = not any(profile.is_lost for profile in new.profiles.values())
    return both if is_whole and all(both.read_any_page(page) == good[page] for page in good) else None


def _relearn(matches: dict[PageMarkup, list[Row]], wrapper: Wrapper) -> ExtractionRules | None:
    """Rules that reproduce the matches, on pages that they were not learned from too."""
    many = [name for name, is_many in wrapper.fields.items() if is_many]
    filled = [page for page, rows in matches.items() if any(any(row.values()) for row in rows)]
    marked = filled[:: len(filled) // FIRST_MARKS + 1]

    def attempt(pages: list[PageMarkup]) -> tuple[ExtractionRules | None, dict[PageMarkup, float]]:
        try:
            marks = [LocatedRecords(page, matches[page][:2] + matches[page][2:][-1:]) for page in pages]
            rules = induce_located(marks, many)
        except InputError:
            return None, dict.fromkeys(matches, 0.0)
        return rules, {page: _reproduced_share(rules, page, rows) for page, rows in matches.items()}

    if not marked:
        return None
    best, shares = attempt(marked)
    untried = [page for page in dict.fromkeys([*filled, *matches]) if page not in marked]
    for _ in range(ROUNDS):
        if not (misread := next((page for page in untried if shares[page] < 1), None)):
            break
        untried.remove(misread)
        rules, new_shares = attempt([*marked, misread])
        if sum(new_shares.values()) > sum(shares.values()):
            best, shares, marked = rules, new_shares, [*marked, misread]
    return best if sum(shares.values()) >= MIN_REPRODUCED * len(shares) else None


def _reproduced_share(rules: ExtractionRules, page: PageMarkup, rows: list[Row]) -> float:
    wanted = {tuple(frozenset(map(page.value, spans)) for spans in row.values()) for row in rows}
    read = {tuple(frozenset(texts_of(row[name].value)) for name in rows[0]) for row in rules.extract(page)}
    return len(wanted & read) / len(wanted | read)


def _with_rules(wrapper: Wrapper, rules: ExtractionRules, matches: dict[str, Matches]) -> Wrapper:
    """With these rules for the fields that were found, and with their new labels."""
    fields, profiles = wrapper.rules.fields | rules.fields, dict(wrapper.profiles)
    for name, found in matches.items():
        is_optional = fields[name].optional or wrapper.rules.fields[name].optional
        fields[name] = fields[name].model_copy(update={"optional": is_optional})
        profiles[name] = _moved(profiles[name], found, rules.is_list)
    return wrapper.model_copy(
        update={"rules": ExtractionRules(listing=rules.listing, fields=fields), "profiles": profiles}
    )


def _moved(profile: FieldProfile, found: Matches, is_list: bool) -> FieldProfile:
    places = [(page, span) for page, spans in found.items() for span in spans[: 4 if is_list else 1]]
    values = [page.value(span) for page, span in places[:MANY_VALUES]]
    if 2 * sum(profile.patterns.fit(value) < GOOD_FIT for value in values) > len(values):
        profile = profile.with_values(values)  # they are now written in another way
    return profile.with_places(places[:10], is_moved=True)


def with_new_design(wrapper: Wrapper, matches: dict[str, Matches]) -> Wrapper:
    """Adds the new design to the page type, and distrusts the rules of the fields that were not found."""
    pages = dict.fromkeys(page for found in matches.values() for page in found)
    places = [
        (page, [span for found in matches.values() for span in found.get(page, [])[:1]]) for page in pages
    ]
    places.sort(key=lambda place: -len(place[1]))
    kind = wrapper.kind.with_design(places[: min(len(places) // 2 + 1, 8)])
    profiles = {
        name: _moved(profile, matches[name], wrapper.rules.is_list)
        if name in matches
        else profile.model_copy(update={"is_lost": True})
        for name, profile in wrapper.profiles.items()
    }
    return wrapper.model_copy(update={"kind": kind, "profiles": profiles})
