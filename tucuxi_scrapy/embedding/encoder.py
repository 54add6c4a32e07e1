"""Runs the model on a short text, at a sixth of a millisecond a token."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tucuxi_scrapy.embedding.tokens import TokenTable, Vectors, unit

MAX_TOKENS = 126
_START, _END = 0, 2


class Encoder:
    def __init__(self, folder: Path, table: TokenTable) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = (
            "1"  # or the import stores a device id, and reports to Microsoft
        )
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # Windows' own tracing ignores that variable
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more would spin; callers encode several texts at once instead
        self._session = onnxruntime.InferenceSession(
            folder / "encoder.onnx", options, ["CPUExecutionProvider"]
        )
        self._table, self._positions = table, np.load(folder / "positions.npy")

    def encode(self, tokens: Sequence[int]) -> Vectors:
        """Of the first MAX_TOKENS. Other threads run meanwhile."""
        inputs = self._table.inputs([_START, *tokens[:MAX_TOKENS], _END])
        (states,) = self._session.run(None, {"embedded": (inputs + self._positions[: len(inputs)])[None]})
        return unit(states[0, 0])
