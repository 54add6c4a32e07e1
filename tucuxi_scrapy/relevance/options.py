"""The arguments that decide how pages are scored."""

from typing import Literal

from pydantic import BaseModel, Field


class ScoringOptions(BaseModel):
    """A description completes the sentence "Give …"."""

    nouns: Literal["lexicon", "spacy"] = Field("lexicon", description="lexicon or spacy")
