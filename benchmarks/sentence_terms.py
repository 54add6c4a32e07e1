"""Scores the terms that are taken from the sentences of sentences.txt. With -v, lists the tuning half's."""

import sys
from collections import Counter
from pathlib import Path

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.lexicon.words import key_of
from tucuxi_scrapy.thesaurus.reading import parse_thesaurus


def wanted(cell: str) -> list[set[str]]:
    return [set(map(key_of, term.split("/"))) for term in cell.split(",") if term.strip()]


def tally(line: str, model: object, *, is_shown: bool) -> Counter[str]:
    sentence, *cells = line.split("|")
    subject, setting, harmless = map(wanted, cells)
    concepts = parse_thesaurus(f"description: {sentence}", model).concepts
    weights = {key_of(concept.term): concept.weight for concept in concepts}
    of_subject, of_setting = (
        [max(weights.get(key, 0) for key in keys) for keys in terms] for terms in (subject, setting)
    )
    missed = [min(keys) for keys in subject + setting if keys.isdisjoint(weights)]
    stray = weights.keys() - set().union(*subject, *setting, *harmless)
    leads = bool(setting) and min(of_subject) > max(of_setting)
    if is_shown:
        print(
            sentence, weights, f"missed {missed}" * bool(missed), f"stray {stray}" * bool(stray), sep="\n  "
        )
    return Counter(
        wanted=len(subject + setting),
        missed=len(missed),
        given=len(weights),
        stray=len(stray),
        settings=bool(setting),
        leads=leads,
    )


if __name__ == "__main__":
    text = Path(__file__).with_name("sentences.txt").read_text("utf-8")
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    for name, model in (("with the model", load_model()), ("without", None)):
        for half, part in (("tuning", lines[::2]), ("held out", lines[1::2])):
            is_shown = "-v" in sys.argv and half == "tuning" and model is not None
            total = sum((tally(line, model, is_shown=is_shown) for line in part), Counter())
            print(
                f"{name}, {len(part)} {half}: recall {1 - total['missed'] / total['wanted']:.2f}, "
                f"precision {1 - total['stray'] / total['given']:.2f}, "
                f"subject above setting in {total['leads']} of {total['settings']}"
            )
