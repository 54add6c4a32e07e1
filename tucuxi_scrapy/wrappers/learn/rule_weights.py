"""A proposed rule's weight: a log-linear model of how well it holds on its site's other pages."""

from math import exp

Features = dict[str, float]  # one that is left out is 0

_MIN_WEIGHT = 0.001

# Set by hand, as the labelled sites cannot show them. The others are fitted around these.
FIXED = {
    # Wording outlasts a redesign best, and names of elements next best.
    "label": 1.4,
    "tree": 0.9,
    # The edge of a record is there whichever of its fields are missing.
    "record_edge": 2.5,
    # A blank cell shifts the count into the next one.
    "counts_texts_in_record": -1.2,
    # Only the markup right beside a heading recurs with the next one.
    "steps_to_heading": -1.6,
    "heading_by_text": -1.6,
}

# Printed by `benchmarks/fit_rule_weights.py`. A plain rule has none of these: it reads forward from a bare
# tag and names every tag that it passes. `intercept` puts weights on the scale of JSON-LD rules.
COEFFICIENTS = FIXED | {
    "intercept": 0.65,
    "ancestor": 0.06,
    "anchor_names_field": 1.97,
    "anchor_repeated": -0.38,
    "anchor_with_numeral": -0.68,
    "backward": -1.11,
    "counts_texts": -0.35,
    "first_of_classes": 0.03,
    "label_in_own_text": -0.38,
    "label_like_prose": -0.62,
    "label_with_colon": 0.61,
    "label_without_letters": -0.27,
    "log_earlier_places": -1.16,
    "log_repeated_skips": -0.1,
    "log_tags_passed": -1.79,
    "log_texts_passed": -1.03,
    "log_words_counted": -0.36,
    "log_words_named": -0.4,
    "names_texts": -0.29,
    "part_of_text": -1.16,
    "skips_to_bare_tag": 0.07,
    "skips_to_named_tag": 0.19,
    "skips_words": -0.22,
    "tags_after_skip": -0.29,
    "title_tag": 0.1,
}


def weight_of(features: Features) -> float:
    score = COEFFICIENTS["intercept"] + sum(COEFFICIENTS[name] * value for name, value in features.items())
    return max(round(exp(score), 3), _MIN_WEIGHT)
