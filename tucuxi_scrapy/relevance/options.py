"""The arguments that decide how pages are scored."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

_STRONG_CHAINS = r"^([1-9]\d{0,5}|(100|[1-9]\d?)%)$"


class RelationWeights(NamedTuple):
    synonym: float
    narrower: float
    related: float


_WEIGHTS = RelationWeights(1.0, 0.9, 0.4)
_THESIS_WEIGHTS = RelationWeights(1.0, 0.8, 0.5)
THESIS_MEASURES = ("linear", "exponential")


class ScoringOptions(BaseModel):
    """A description completes the sentence "Give …"."""

    nouns: Literal["lexicon", "spacy"] = Field(default="lexicon", description="lexicon or spacy")
    measure: str = Field(default="cohesion", description="a measure; what a job leaves out is cohesion")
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
    def relation_weights(self) -> RelationWeights:
        given = self.syn_weight, self.bt_weight, self.rt_weight
        pairs = zip(given, _THESIS_WEIGHTS if self.measure in THESIS_MEASURES else _WEIGHTS, strict=True)
        return RelationWeights(*(default if weight is None else weight for weight, default in pairs))


DEFAULT_OPTIONS = ScoringOptions()
