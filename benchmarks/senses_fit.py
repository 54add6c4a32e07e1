"""Fits the weights of thesaurus/senses/fit.py to senses.txt. With -v, lists the mistakes.

Accuracy is cross-validated: each fifth of the topics is judged by weights that were fitted to the others.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.thesaurus.reading import topic_in
from tucuxi_scrapy.thesaurus.senses.disambiguation import ground_topic
from tucuxi_scrapy.thesaurus.senses.fit import NO_SENSE, WEIGHTS, SenseOptions
from tucuxi_scrapy.thesaurus.senses.pins import numbered_senses

FOLDS = 5
PENALTY = 0.1


class Case(NamedTuple):
    topic: str
    terms: list[str]
    options: SenseOptions
    right: dict[int, set[int]]  # synsets, by term
    listed: set[int]  # the terms that count for accuracy


def read_case(line: str, model: object) -> Case:
    text, labels = line.split(" | ")
    numbers = dict(label.rsplit(" ", 1) for label in labels.split(", "))
    with topic_in(text.replace("\\n", "\n")) as topic:
        _, merged, options = ground_topic(topic, model)
    terms, right = [entry.term for entry in merged.entries], {}
    for place, term in enumerate(terms):
        senses = [NO_SENSE, *numbered_senses(term, load_lexicon())]
        if term in numbers or len(senses) == 2:
            right[place] = {senses[int(number)] for number in numbers.get(term, "1").split("/")}
    return Case(text, terms, options, right, {terms.index(term) for term in numbers})


def fit(cases: list[Case]) -> np.ndarray:
    """Maximises the probability that a term's choice is among its acceptable ones."""
    terms = [
        (case.options.signs[rows], np.isin(case.options.senses[rows], list(right)))
        for case in cases
        for place, right in case.right.items()
        if not right.isdisjoint(case.options.senses[rows := case.options.owners == place].tolist())
    ]
    signs, is_right = map(np.concatenate, zip(*terms, strict=True))
    owners = np.repeat(np.arange(len(terms)), [len(rows) for rows, _ in terms])
    scales = np.sqrt((signs**2).sum(axis=0) / np.count_nonzero(signs, axis=0).clip(1)).clip(1e-9)
    signs = signs / scales

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(signs @ weights)
        of_all, of_right = np.bincount(owners, odds), np.bincount(owners, odds * is_right)
        slopes = signs.T @ (odds / of_all[owners] - odds * is_right / of_right[owners])
        return np.log(of_all / of_right).sum() + PENALTY * weights @ weights, slopes + 2 * PENALTY * weights

    return minimize(loss, np.zeros(len(WEIGHTS)), jac=True, method="L-BFGS-B").x / scales


def report(name: str, cases: list[Case]) -> None:
    results = []
    for fold in range(FOLDS):
        weights = fit([case for number, case in enumerate(cases) if number % FOLDS != fold])
        for case in cases[fold::FOLDS]:
            chosen = case.options.choose(weights)
            results += [(chosen[place], case.right[place]) for place in case.listed]
            wrong = [place for place in case.right if chosen[place] not in case.right[place]]
            if wrong and "-v" in sys.argv:
                print(case.topic, "|", *(case.terms[p] + "=none" * (chosen[p] == NO_SENSE) for p in wrong))
    senseless = [sense == NO_SENSE for sense, right in results if right == {NO_SENSE}]
    print(
        f"{name}: {np.mean([sense in right for sense, right in results]):.3f} of {len(results)} terms; "
        f"no sense for {sum(senseless)} of the {len(senseless)} that have none, "
        f"and for {sum(sense == NO_SENSE and sense not in right for sense, right in results)} that have one"
    )


if __name__ == "__main__":
    text = Path(__file__).with_name("senses.txt").read_text("utf-8")
    lines, fitted = [line for line in text.splitlines() if not line.startswith("#")], []
    for name, model in (("With the model", load_model()), ("Without", None)):
        cases = [read_case(line, model) for line in lines]
        report(name, cases)
        fitted.append(fit(cases))
    for sign, weights in zip(WEIGHTS, np.transpose(fitted), strict=True):
        print(f'    "{sign}": ({weights[0]:.2f}, {weights[1]:.2f}),')
