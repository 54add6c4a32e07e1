"""Fits `wrappers/learn/rule_weights.py`: python benchmarks/fit_rule_weights.py CORPUS BUILT CACHE

`labelled_sites.py` describes the folders CORPUS and BUILT. The file CACHE keeps the proposed rules and their
outcomes; delete it after a change to the proposals. Each site is also judged by a fit to the others.
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from labelled_sites import Site, built_sites, comparable, corpus_sites, field_f1
from scipy.optimize import minimize

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.examples import Example, Record
from tucuxi_scrapy.wrappers.landmarks import Extent, RuleMatch
from tucuxi_scrapy.wrappers.learn import induction
from tucuxi_scrapy.wrappers.learn.ensembles import FieldLearner, learn_field
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.learn.rule_weights import COEFFICIENTS, FIXED, Features
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.voting import Rule
from tucuxi_scrapy.wrappers.wrapper import Wrapper

MARKED = (1, 2, 3)
FIT_SEED, TEST_SEEDS = 10, (0, 1)  # for drawing the marked pages
PENALTY = 0.005  # also keeps one rule from outweighing the rest of its ensemble
FEW_TRIALS = 5  # a site with fewer counts for less
USUAL_BEST_WEIGHT = 5  # of a field's rules; a JSON-LD rule has 3
MAX_PROPOSALS = 400  # of one field, drawn at random
MAX_RECORDS = 30  # on which a rule is judged

Tests = list[tuple[Extent, Record]]


class Trial(NamedTuple):
    """The rules for one field that give all its marks."""

    site: str
    features: list[Features]
    right: list[float]  # for each rule, the share of the other records that it reads right
    wrong: list[float]


def trials_of(site: Site, count: int) -> Iterator[Trial]:
    marked, tested = site.draw(count, FIT_SEED)
    with patch.object(induction, "learn_field", wraps=learn_field) as spy:
        try:
            wrapper = learn(marked)
        except InputError:
            return
    tests = [test for example in tested for test in aligned(wrapper, example)]
    tests = random.Random(0).sample(tests, min(len(tests), MAX_RECORDS))
    for call in {call.args[0]: call for call in spy.call_args_list}.values():
        name = call.args[0]
        if (
            tests
            and not call.kwargs["heading"]
            and (rules := consistent(FieldLearner(*call.args, **call.kwargs)))
        ):
            shares = [outcome(rule, name, tests) for rule, _ in rules]
            yield Trial(site.name, [features for _, features in rules], *map(list, zip(*shares, strict=True)))


def aligned(wrapper: Wrapper, example: Example) -> Tests:
    """Each true record with its part of the page. There are none if the list is cut wrongly."""
    records = wrapper.rules.records(wrapper.view.of(PageMarkup(example.url, example.html)))
    if len(records) != len(example.records):
        return []
    return [(extent, true) for (extent, _), true in zip(records, example.records, strict=True)]


def consistent(learner: FieldLearner) -> list[tuple[Rule, Features]]:
    """The proposed rules that read the most marked values, and no wrong one."""
    extent, places = max(learner.marks, key=lambda mark: bool(mark.places))
    proposals = list(learner.proposals(extent, list(places.values())))
    drawn = random.Random(0).sample(proposals, min(len(proposals), MAX_PROPOSALS))
    ended = [(*found, features) for rule, features in drawn if (found := learner.with_ending(rule))]
    most = max((len(coverage) for _, coverage, _ in ended), default=0)
    return [(rule, features) for rule, coverage, features in ended if len(coverage) == most]


def outcome(rule: Rule, name: str, tests: Tests) -> tuple[float, float]:
    pairs = []
    for extent, true in tests:
        read = list((rule.read(extent) or RuleMatch(())).values)
        pairs.append([comparable(extent.page, name, value) for value in (read, true.get(name))])
    return fmean(got == true for got, true in pairs), fmean(not got <= true for got, true in pairs)


def fit(trials: list[Trial]) -> dict[str, float]:
    """Maximises the share of a field's weight that reads right, less the share that reads wrong.

    Only the rules of one field are compared, as in a vote, so an easy field does not favour its kind of rule.
    """
    names = sorted(
        {name for trial in trials for features in trial.features for name in features} - set(FIXED)
    )
    trials = [trial for trial in trials if len(set(trial.right)) > 1]
    rules = [features for trial in trials for features in trial.features]
    table = np.array([[features.get(name, 0) for name in (*names, *FIXED)] for features in rules], float)
    features, offsets = table[:, : len(names)], table[:, len(names) :] @ list(FIXED.values())
    gains = np.concatenate([np.subtract(trial.right, trial.wrong) for trial in trials])
    owners = np.repeat(range(len(trials)), [len(trial.right) for trial in trials])
    counts = Counter(family(trial.site) for trial in trials)
    costs = np.array([1 / (counts[family(trial.site)] + FEW_TRIALS) for trial in trials])
    costs /= costs.sum()

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.exp(features @ coefficients + offsets)
        shares = weights / np.bincount(owners, weights)[owners]
        means = np.bincount(owners, shares * gains)
        slope = features.T @ (costs[owners] * shares * (gains - means[owners]))
        return PENALTY * coefficients @ coefficients / 2 - costs @ means, PENALTY * coefficients - slope

    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    best = np.maximum.reduceat(features @ fitted + offsets, np.unique(owners, return_index=True)[1])
    intercept = np.log(USUAL_BEST_WEIGHT) - np.median(best)
    return dict(zip(["intercept", *names], np.round([intercept, *fitted], 2).tolist(), strict=True))


def family(site: str) -> str:
    return site.partition("/")[0]


def held_out_f1(site: Site, known: list[Trial]) -> list[float]:
    """For each number of marked pages and each draw, with a fit to the other sites."""
    with patch.dict(COEFFICIENTS, fit([trial for trial in known if family(trial.site) != family(site.name)])):
        return [field_f1(*site.draw(count, seed)) for count in MARKED for seed in TEST_SEEDS]


def main(corpus: Path, built: Path, cache: Path) -> None:
    sites = [*corpus_sites(corpus), *built_sites(built)]
    if not cache.exists():
        found = [trial for site in sites for count in MARKED for trial in trials_of(site, count)]
        cache.write_text("".join(f"{json.dumps(trial)}\n" for trial in found))
    known = [Trial(*json.loads(line)) for line in cache.read_text().splitlines()]
    print("COEFFICIENTS = FIXED |", json.dumps(fit(known), indent=4))
    scores = []
    for site in sites:
        scores.append(np.reshape(held_out_f1(site, known), (len(MARKED), -1)).mean(axis=1))
        print(f"{site.name:30}", scores[-1].round(3), flush=True)
    print(f"Field F1 with {MARKED} pages marked:", np.mean(scores, axis=0).round(3))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
