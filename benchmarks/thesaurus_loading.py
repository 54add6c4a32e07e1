"""Times the loading of a SKOS thesaurus of 40,000 concepts, made from WordNet's nouns."""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.thesaurus.reading import read_thesaurus

CONCEPTS = 40_000


def skos() -> str:
    synsets = load_lexicon().synsets
    lines = ["@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:example:> ."]
    for number in range(CONCEPTS):
        label = json.dumps(synsets.names[number])
        lines.append(f':c{number} a s:Concept; s:prefLabel {label}@en; s:altLabel "item {number}"@en .')
    for number, above in np.transpose(synsets.broader[:CONCEPTS, :CONCEPTS].nonzero()):
        lines.append(f":c{number} s:broader :c{above} .")
    return "\n".join(lines)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        path = Path(folder) / "nouns.ttl"
        path.write_text(skos(), "utf-8")
        start = time.process_time()
        thesaurus = read_thesaurus(str(path))
        print(f"{len(thesaurus.concepts):,} concepts in {time.process_time() - start:.1f} s of CPU")
