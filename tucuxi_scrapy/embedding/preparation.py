"""Turns the published model into the files that Tucuxi runs."""

import json
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, deserialize

from tucuxi_scrapy.embedding.model import MAX_TOKENS, Background, Encoder
from tucuxi_scrapy.embedding.onnx_graph import Weights, encoder_graph
from tucuxi_scrapy.embedding.tokens import TokenTable
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.utils.terminal import tracked

logger = logging.getLogger(__name__)

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_SHAPE = {"model_type": "xlm-roberta", "hidden_size": 384, "num_hidden_layers": 6, "vocab_size": 250002}
_HALF_RARE = 1e-4  # the share of all text that a token with a rarity of a half makes up
_FIRST_POSITION = 2
_SPECIAL_TOKENS = 4  # the first, which mark a start, padding, an end and an unknown character


def prepare(name: str, revision: str, folder: Path) -> None:
    """The folder appears whole or not at all. The caller holds the lock."""
    logger.info("Preparing the embedding model in %s. This happens once.", folder.parent)
    named = os.environ.get("TUCUXI_MODEL")
    source = Path(named).expanduser() if named else _download(name, revision)
    unfinished = folder.with_name(f"{folder.name}.part")
    unfinished.mkdir(exist_ok=True)
    try:
        config = json.loads((source / "config.json").read_bytes())
        vocabulary = json.loads((source / "tokenizer.json").read_bytes())["model"]["vocab"]
        weights = _read_weights(source / "model.safetensors")
        if any(config[key] != value for key, value in _SHAPE.items()):
            raise ValueError
    except (OSError, ValueError, KeyError, SafetensorError):
        raise InputError(
            f"{source} does not hold the {', '.join(_FILES)} of {name}; "
            "correct TUCUXI_MODEL, or add -a measure=cohesion, which needs no model."
        ) from None
    steps: list[Callable[[], object]] = [
        lambda: shutil.copyfile(source / "tokenizer.json", unfinished / "tokenizer.json"),
        lambda: _write_tokens(weights, [log_share for _, log_share in vocabulary], unfinished),
        lambda: _write_positions(weights, unfinished),
        lambda: (unfinished / "encoder.onnx").write_bytes(encoder_graph(weights, config)),
        lambda: _write_background(unfinished),
    ]
    for step in tracked(steps, "Preparing the model", len(steps)):
        step()
    unfinished.rename(folder)


def _download(name: str, revision: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # or it sends a request even when offline
    from huggingface_hub import hf_hub_download

    is_offline = bool(os.environ.get("TUCUXI_OFFLINE"))
    for library in ("huggingface_hub", "httpx", "httpx2"):
        logging.getLogger(library).setLevel(logging.ERROR)
    try:
        paths = [
            hf_hub_download(name, file, revision=revision, local_files_only=is_offline) for file in _FILES
        ]
    except Exception as error:  # the hub's errors have no base in common with those of its HTTP client
        raise TucuxiError(
            f"Cannot get the model {name} from huggingface.co; set TUCUXI_MODEL to a folder that holds it, "
            "or add -a measure=cohesion, which needs no model."
        ) from error
    return Path(paths[-1]).parent


def _read_weights(path: Path) -> Weights:
    """They are in bfloat16, which NumPy lacks: it is the upper half of a float32."""
    tensors = dict(deserialize(path.read_bytes()))  # type: ignore[no-untyped-call]
    if any(tensor["dtype"] != "BF16" for name, tensor in tensors.items() if name.endswith(".weight")):
        raise ValueError

    def weights(name: str) -> NDArray[np.float32]:
        halves = np.frombuffer(tensors[name]["data"], "<u2").reshape(tensors[name]["shape"])
        return np.left_shift(halves, 16, dtype=np.uint32).view(np.float32)

    return weights


def _write_tokens(weights: Weights, log_shares: list[float], folder: Path) -> None:
    vectors = weights("embeddings.word_embeddings.weight")[: len(log_shares)]
    mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    vectors -= mean
    scales = np.maximum(vectors.max(axis=1), -vectors.min(axis=1)) / 127
    vectors /= scales[:, None]
    np.save(folder / "tokens.npy", vectors.round(out=vectors).astype(np.int8))
    rarity = _HALF_RARE / (_HALF_RARE + np.exp(np.array(log_shares, np.float32)))
    rarity[:_SPECIAL_TOKENS] = 0
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    np.savez(folder / "tokens.npz", mean=mean, scales=scales, lengths=lengths, rarity=rarity)


def _write_positions(weights: Weights, folder: Path) -> None:
    positions = weights("embeddings.position_embeddings.weight")[_FIRST_POSITION:][: MAX_TOKENS + 2]
    np.save(folder / "positions.npy", positions + weights("embeddings.token_type_embeddings.weight")[0])


def _write_background(folder: Path) -> None:
    table = TokenTable(folder)
    Background.make(table, Encoder(folder, table)).save(folder)
