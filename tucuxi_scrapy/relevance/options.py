"""The arguments that decide how pages are scored."""

from typing import Literal

from pydantic import BaseModel, Field

_THRESHOLDS = {"cohesion": 0.5, "overlap": 0.5, "relations": 0.5}


class ScoringOptions(BaseModel):
    """A description completes the sentence "Give …"."""

    nouns: Literal["lexicon", "spacy"] = Field("lexicon", description="lexicon or spacy")
    measure: Literal["cohesion", "overlap", "relations"] = Field(
        "cohesion", description="cohesion, overlap or relations"
    )

    @property
    def default_threshold(self) -> float:
        return _THRESHOLDS[self.measure]


DEFAULT_OPTIONS = ScoringOptions()
