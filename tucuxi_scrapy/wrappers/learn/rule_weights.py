"""A proposed rule's weight: a log-linear model of how well it holds on its site's other pages."""

from math import exp

Features = dict[str, float]  # one that is left out is 0

_MIN_WEIGHT = 0.001

# Set by hand, as the labelled sites cannot show them. The others are fitted around these.
FIXED = {
    # Wording outlasts a redesign best, and names of elements next best.
    "label": 1.4,
    "tree": 0.9,
    # A blank cell shifts the count into the next one.
    "counts_texts_in_record": -1.2,
    # Only the markup right beside a heading recurs with the next one.
    "steps_to_heading": -1.6,
    "heading_by_text": -1.6,
}

# Printed by `benchmarks/fit_rule_weights.py`. A plain rule has none of these: it reads forward from a bare
# tag and names every tag that it passes. `intercept` puts weights on the scale of JSON-LD rules.
COEFFICIENTS = FIXED | {
    "intercept": 0.67,
    "ancestor": 0.04,
    "anchor_names_field": 1.96,
    "anchor_repeated": -0.4,
    "anchor_with_numeral": -0.67,
    "backward": -1.14,
    "counts_texts": -0.35,
    "first_of_classes": 0.03,
    "label_in_own_text": -0.41,
    "label_like_prose": -0.62,
    "label_with_colon": 0.6,
    "label_without_letters": -0.33,
    "log_earlier_places": -1.16,
    "log_repeated_skips": -0.09,
    "log_tags_passed": -1.8,
    "log_texts_passed": -1.04,
    "log_words_counted": -0.33,
    "log_words_named": -0.37,
    "names_texts": -0.29,
    "part_of_text": -1.16,
    "record_edge": 0.01,
    "skips_to_bare_tag": 0.04,
    "skips_to_named_tag": 0.18,
    "skips_words": -0.25,
    "tags_after_skip": -0.26,
    "title_tag": 0.1,
}


def weight_of(features: Features) -> float:
    score = COEFFICIENTS["intercept"] + sum(COEFFICIENTS[name] * value for name, value in features.items())
    return max(round(exp(score), 3), _MIN_WEIGHT)
