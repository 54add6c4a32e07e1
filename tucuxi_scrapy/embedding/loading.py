"""Gives the model, preparing it on first use."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.files import data_folder

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

MODEL = "ibm-granite/granite-embedding-107m-multilingual"
REVISION = "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"  # the fitted weights suit no other
_VERSION = 2  # raise it whenever the prepared files, or the way that they are made, change


def model_folder() -> Path:
    return data_folder() / f"{MODEL.partition('/')[2]}-v{_VERSION}"


def load_model() -> "EmbeddingModel":
    """Shared by all callers in this process."""
    return _load(model_folder())


@cache
def _load(folder: Path) -> "EmbeddingModel":
    from tucuxi_scrapy.embedding.model import EmbeddingModel

    if not folder.exists():
        _prepare_once(folder)
    try:
        return EmbeddingModel(folder)
    except Exception as error:  # each library has errors of its own
        raise TucuxiError(
            f"The model in {folder} is damaged; delete that folder to have it made again."
        ) from error


def _prepare_once(folder: Path) -> None:
    from tucuxi_scrapy.embedding.preparation import prepare

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name("model.lock")):
            if not folder.exists():  # another process may have made it while this one waited
                prepare(MODEL, REVISION, folder)
    except OSError as error:
        raise TucuxiError(
            f"Cannot prepare the embedding model in {folder.parent} ({error.strerror or error}); "
            "set TUCUXI_DATA to a folder that you can write to, or add -a measure=cohesion."
        ) from None
