"""DataPro: what a field's values look like, learned from good values alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import sqrt

from pydantic import BaseModel

TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+|\S")
NUMBER, WORD, SIGN, EDGE = "<number>", "<word>", "<sign>", "<edge>"
CAPITALISED = "<Word>"
MAX_PATTERN_TOKENS = 6
MAX_LENGTH_RATIO = 8  # a value is rejected if it is this many times as long as the longest known one
MIN_KNOWN_LENGTH = 25  # characters that the longest known value is taken to have
LENGTH_TOLERANCE = 2  # a value fits fully down to half the shortest known length, and up to twice the longest
NUMERIC_DIGIT_SHARE = 0.3  # a field is numeric if every known value has a greater share of digits
SAME_WORD_CHANCE = 0.3  # that values have the same word in one position by accident
SIGNIFICANT_Z = 1.64  # standard deviations: one-sided, at 5%
MANY_VALUES = 20  # with this many known values, the patterns may overrule the rules

Pattern = list[str]


def type_of(token: str) -> str:
    if token == EDGE:
        return EDGE
    return NUMBER if token[0].isdigit() else WORD if token[0].isalpha() else SIGN


def token_matches(token: str, part: str) -> bool:
    if part == CAPITALISED:
        return token[0].isupper()
    return part in (type_of(token), token.casefold())


def is_significant(count: int, total: int, chance: float) -> bool:
    return count > 1 and count - total * chance > SIGNIFICANT_Z * sqrt(total * chance * (1 - chance))


def learn_patterns(rows: list[list[str]], pattern: Pattern) -> Iterator[Pattern]:
    """Extends a pattern at each step by the most specific type that chance does not explain."""
    depth = len(pattern)
    if depth == MAX_PATTERN_TOKENS or pattern[-1:] == [EDGE]:
        yield pattern
        return
    by_type = defaultdict(list)
    for row in rows:
        by_type[type_of(row[depth])].append(row)
    if depth and any(len(group) == 1 for group in by_type.values()) and len(by_type) > 1:
        yield pattern  # the values diverge here
    for token_type, group in by_type.items():
        if len(group) > 1 or len(by_type) == 1 or not depth:
            yield from learn_patterns(
                group, [*pattern, most_specific(token_type, [row[depth] for row in group])]
            )


def most_specific(token_type: str, tokens: list[str]) -> str:
    [(commonest, count)] = Counter(token.casefold() for token in tokens).most_common(1)
    if count == len(tokens) and (
        token_type == SIGN or (token_type == WORD and is_significant(count, count, SAME_WORD_CHANCE))
    ):
        return commonest
    return CAPITALISED if all(token[0].isupper() for token in tokens) else token_type


def matched_share(patterns: list[Pattern], tokens: list[str]) -> float:
    """The largest share of a pattern with which the tokens begin."""
    best = 0.0
    for pattern in patterns:
        steps = 0
        while steps < min(len(pattern), len(tokens)) and token_matches(tokens[steps], pattern[steps]):
            steps += 1
        best = max(best, steps / max(len(pattern), 1))
    return best


def shape_of(text: str) -> list[str]:
    """Its signs, and the types of its other tokens."""
    return [token if type_of(token) == SIGN else type_of(token) for token in TOKEN.findall(text)]


def digit_share(text: str) -> float:
    digits = sum(map(str.isdigit, text))
    return round(digits / (digits + sum(map(str.isalpha, text)) or 1), 2)


class Patterns(BaseModel):
    """How values begin and end (read backwards), how long they are, and which share of them is digits."""

    count: int = 0
    starts: list[Pattern] = []
    ends: list[Pattern] = []
    length: tuple[int, int] = (0, 0)
    digits: tuple[float, float] = (0, 1)

    @classmethod
    def learn(cls, values: Sequence[str]) -> "Patterns":
        values = [value for value in dict.fromkeys(values) if value.strip()]
        if not values:
            return cls()
        rows = [TOKEN.findall(value) for value in values]
        lengths, digits = [*map(len, values)], [*map(digit_share, values)]
        return cls(
            count=len(values),
            starts=[*learn_patterns([[*row, EDGE] for row in rows], [])],
            ends=[*learn_patterns([[*reversed(row), EDGE] for row in rows], [])],
            length=(min(lengths), max(lengths)),
            digits=(min(digits), max(digits)),
        )

    def fit(self, value: str) -> float:
        """From 0 to 1, how much the value looks like the known ones."""
        tokens = TOKEN.findall(value)
        if not tokens or not self.count:
            return 0.0
        shape = (
            matched_share(self.starts, [*tokens, EDGE]) + matched_share(self.ends, [*reversed(tokens), EDGE])
        ) / 2
        shortest, longest = self.length
        size = min(1, LENGTH_TOLERANCE * min(len(value) / max(shortest, 1), longest / len(value)))
        share = digit_share(value)
        return shape * sqrt(size) * (1 - max(0, self.digits[0] - share, share - self.digits[1]))

    def mismatch(self, value: str) -> str | None:
        """What sets the value grossly apart from all known ones, if anything does."""
        if not self.count:
            return None
        if self.digits[0] > NUMERIC_DIGIT_SHARE and not any(map(str.isdigit, value)):
            return "has no digit, unlike the known values"
        if self.digits[1] == 0 and self.count >= MANY_VALUES and not any(map(str.isalpha, value)):
            return "has no letter, unlike the known values"
        if value[0] in ":|" and not any(pattern[:1] in ([value[0]], [SIGN]) for pattern in self.starts):
            return "begins with a separator, unlike the known values"
        if len(value) > MAX_LENGTH_RATIO * max(self.length[1], MIN_KNOWN_LENGTH):
            return "is far longer than the known values"
        return None
