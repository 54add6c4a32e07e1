"""Derives a common thesaurus, and a model, from the schemas of sources."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.schemas.clustering import global_classes
from tucuxi_scrapy.schemas.proposal import format_proposal
from tucuxi_scrapy.schemas.reading import read_schemas
from tucuxi_scrapy.schemas.terms import derive_thesaurus
from tucuxi_scrapy.thesaurus.model import Thesaurus


class Derivation(NamedTuple):
    thesaurus: Thesaurus
    model: str | None  # as TOML


def derive(sources: Sequence[Path], model_folder: Path | None = None) -> Derivation:
    """With `model_folder` it proposes a model too, whose paths are relative to that folder."""
    schemas = read_schemas(list(sources))
    classes = global_classes(schemas)
    thesaurus = derive_thesaurus(schemas, classes)
    return Derivation(thesaurus, format_proposal(schemas, classes, model_folder) if model_folder else None)
