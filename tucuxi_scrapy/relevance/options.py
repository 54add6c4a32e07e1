"""The arguments that decide how pages are scored."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

_STRONG_CHAINS = r"^([1-9]\d{0,5}|(100|[1-9]\d?)%)$"


class RelationWeights(NamedTuple):
    synonym: float
    narrower: float
    related: float


class _Defaults(NamedTuple):
    threshold: float
    weights: RelationWeights


_MEASURES = {
    "cohesion": _Defaults(0.5, RelationWeights(1.0, 0.9, 0.4)),
    "linear": _Defaults(0.25, RelationWeights(1.0, 0.8, 0.5)),
    "exponential": _Defaults(0.2, RelationWeights(1.0, 0.8, 0.5)),
}


class ScoringOptions(BaseModel):
    """A description completes the sentence "Give …"."""

    nouns: Literal["lexicon", "spacy"] = Field(default="lexicon", description="lexicon or spacy")
    measure: Literal["cohesion", "linear", "exponential"] = Field(
        default="cohesion", description="cohesion, linear or exponential"
    )
    syn_weight: float | None = Field(default=None, gt=0, le=1, description="a number above 0, up to 1")
    bt_weight: float | None = Field(default=None, ge=0, le=1, description="a number from 0 to 1")
    rt_weight: float | None = Field(default=None, ge=0, le=1, description="a number from 0 to 1")
    strong_chains: str | None = Field(
        default=None,
        pattern=_STRONG_CHAINS,
        coerce_numbers_to_str=True,
        description="a number such as 25, or a share such as 30%",
    )

    @property
    def default_threshold(self) -> float:
        return _MEASURES[self.measure].threshold

    @property
    def relation_weights(self) -> RelationWeights:
        given = self.syn_weight, self.bt_weight, self.rt_weight
        pairs = zip(given, _MEASURES[self.measure].weights, strict=True)
        return RelationWeights(*(default if weight is None else weight for weight, default in pairs))


DEFAULT_OPTIONS = ScoringOptions()
