"""The fitted numbers of the hybrid measure, which `benchmarks/fit_scores.py` writes."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from tucuxi_scrapy.relevance.hybrid.signs import Signs
from tucuxi_scrapy.relevance.job_scores.signs import JobNetwork

FILE_NAME = "weights.json"


class FittedWeights(NamedTuple):
    quick: Signs  # for a text that the model does not read
    full: Signs
    network: JobNetwork


@cache
def fitted_weights() -> FittedWeights:
    stored = json.loads((files(__package__) / FILE_NAME).read_bytes())
    network = JobNetwork(**{name: np.array(values) for name, values in stored["network"].items()})
    return FittedWeights(stored["quick"], stored["full"], network)
