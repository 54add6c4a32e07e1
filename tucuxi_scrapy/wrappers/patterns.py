"""DataPro: what a field's values look like, learned from good values alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import sqrt

from pydantic import BaseModel

TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+|\S")
NUMBER, WORD, SIGN, EDGE = "<number>", "<word>", "<sign>", "<edge>"
CAPITALISED = "<Word>"
DEPTH = 6  # tokens of a pattern
GROSS = 8  # times shorter or longer than every known value
SIGNIFICANT = 1.64  # standard deviations: one-sided, at 5%
PLENTY = 20  # values, from which on patterns speak against the rules

Pattern = list[str]


def type_of(token: str) -> str:
    return NUMBER if token[0].isdigit() else WORD if token[0].isalpha() else token if token == EDGE else SIGN


def is_a(token: str, part: str) -> bool:
    if part == CAPITALISED:
        return token[0].isupper()
    return part in (type_of(token), token.casefold())


def is_significant(count: int, total: int, chance: float) -> bool:
    return count > 1 and count - total * chance > SIGNIFICANT * sqrt(total * chance * (1 - chance))


def grow(rows: list[list[str]], pattern: Pattern) -> Iterator[Pattern]:
    """The leaves of the pattern tree. A branch takes the most special step that chance does not explain."""
    depth = len(pattern)
    if depth == DEPTH or pattern[-1:] == [EDGE]:
        yield pattern
        return
    by_type = defaultdict(list)
    for row in rows:
        by_type[type_of(row[depth])].append(row)
    if depth and any(len(group) == 1 for group in by_type.values()) and len(by_type) > 1:
        yield pattern  # the values part ways here
    for kind, group in by_type.items():
        if len(group) > 1 or len(by_type) == 1 or not depth:
            yield from grow(group, [*pattern, narrowest(kind, [row[depth] for row in group])])


def narrowest(kind: str, tokens: list[str]) -> str:
    [(commonest, count)] = Counter(token.casefold() for token in tokens).most_common(1)
    if count == len(tokens) and (kind == SIGN or (kind == WORD and is_significant(count, count, 0.3))):
        return commonest
    return CAPITALISED if all(token[0].isupper() for token in tokens) else kind


def matched(patterns: list[Pattern], tokens: list[str]) -> float:
    """The largest share of a pattern with which the tokens begin."""
    best = 0.0
    for pattern in patterns:
        steps = 0
        while steps < min(len(pattern), len(tokens)) and is_a(tokens[steps], pattern[steps]):
            steps += 1
        best = max(best, steps / max(len(pattern), 1))
    return best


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
            starts=[*grow([[*row, EDGE] for row in rows], [])],
            ends=[*grow([[*reversed(row), EDGE] for row in rows], [])],
            length=(min(lengths), max(lengths)),
            digits=(min(digits), max(digits)),
        )

    def fit(self, value: str) -> float:
        """From 0 to 1, how much the value looks like the known ones."""
        tokens = TOKEN.findall(value)
        if not tokens or not self.count:
            return 0.0
        shape = (matched(self.starts, [*tokens, EDGE]) + matched(self.ends, [*reversed(tokens), EDGE])) / 2
        size = min(1, 2 * len(value) / max(self.length[0], 1), 2 * self.length[1] / len(value))
        share = digit_share(value)
        return shape * sqrt(size) * (1 - max(0, self.digits[0] - share, share - self.digits[1]))

    def mismatch(self, value: str) -> str | None:
        """What sets the value grossly apart from all known ones, if anything does."""
        if not self.count:
            return None
        if self.digits[0] > 0.3 and not any(map(str.isdigit, value)):
            return "has no digit, unlike the known values"
        if self.digits[1] == 0 and self.count >= PLENTY and not any(map(str.isalpha, value)):
            return "has no letter, unlike the known values"
        if len(value) > GROSS * max(self.length[1], 25):
            return "is far longer than the known values"
        return None
