"""Scores and their log-odds."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

STEEPNESS = 0.5  # of the score against the log-odds, which keeps sure pages apart


def to_score(log_odds: float) -> float:
    return float(to_scores(np.array(log_odds)))


def to_scores(log_odds: Numbers) -> Numbers:
    return np.asarray((1 + np.tanh(STEEPNESS * log_odds / 2)) / 2)
