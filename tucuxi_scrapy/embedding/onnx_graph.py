"""Writes a BERT encoder's weights as an ONNX graph with 8-bit matrices, so that no torch is needed.

The `onnx` package would add 23 MB to an install for the few messages below. Their fields are numbered
as in ONNX's onnx.proto.
"""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Weights = Callable[[str], NDArray[np.float32]]

_IR_VERSION = 8
_FLOAT = 1
_TENSOR_TYPES = {"float32": _FLOAT, "int8": 3, "int64": 7}


def encoder_graph(weights: Weights, config: dict[str, Any]) -> bytes:
    """From `embedded`, the sum of word, position and type embeddings of unpadded texts, to `states`.

    Those are of the first token alone, which stands for the text, so the last layer works out no others.
    """
    graph = _Graph(weights, config["layer_norm_eps"])
    states = graph.normalised("embedded", "embeddings.LayerNorm")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        keys, values = (graph.dense(states, f"{layer}.attention.self.{part}") for part in ("key", "value"))
        if number == config["num_hidden_layers"] - 1:
            states = graph.add("Gather", states, np.zeros(1, np.int64), axis=1)
        queries = graph.dense(states, f"{layer}.attention.self.query")
        attended = graph.add(
            "MultiHeadAttention", queries, keys, values, num_heads=config["num_attention_heads"]
        )
        states = graph.residual(states, attended, f"{layer}.attention.output")
        inner = graph.add("Gelu", graph.dense(states, f"{layer}.intermediate.dense"))
        states = graph.residual(states, inner, f"{layer}.output")
    return graph.model(states, config["hidden_size"])


class _Graph:
    _RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu")

    def __init__(self, weights: Weights, epsilon: float) -> None:
        self._weights, self._epsilon = weights, epsilon
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: float) -> str:
        """Returns the name of its output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain = "com.microsoft" if operator in self._RUNTIME_OPERATORS else ""
        output = f"node{len(self._nodes)}"
        self._nodes.append(_node(operator, names, output, domain, attributes))
        return output

    def dense(self, source: str, name: str) -> str:
        matrix = self._weights(f"{name}.weight").T
        scales = np.abs(matrix).max(axis=0) / 63  # seven bits, as x86 without VNNI overflows on eight
        quantised = np.round(matrix / scales).astype(np.int8)
        zeros = np.zeros(len(scales), np.int8)
        return self.add(
            "DynamicQuantizeMatMul", source, quantised, scales, zeros, self._weights(f"{name}.bias")
        )

    def normalised(self, source: str, name: str) -> str:
        scale, bias = self._weights(f"{name}.weight"), self._weights(f"{name}.bias")
        return self.add("LayerNormalization", source, scale, bias, epsilon=self._epsilon)

    def residual(self, states: str, source: str, name: str) -> str:
        return self.normalised(
            self.add("Add", states, self.dense(source, f"{name}.dense")), f"{name}.LayerNorm"
        )

    def model(self, output: str, size: int) -> bytes:
        nodes = [*self._nodes, _node("Identity", [output], "states", "", {})]
        embedded = _value_info("embedded", ["texts", "tokens", size])
        states = _value_info("states", ["texts", 1, size])
        graph = _message({1: nodes, 2: "encoder", 5: self._constants, 11: embedded, 12: states})
        operator_sets = [_message({1: "", 2: 17}), _message({1: "com.microsoft", 2: 1})]
        return _message({1: _IR_VERSION, 7: graph, 8: operator_sets})

    def _constant(self, array: NDArray[Any]) -> str:
        name, kind = f"constant{len(self._constants)}", _TENSOR_TYPES[array.dtype.name]
        self._constants.append(_message({1: list(array.shape), 2: kind, 8: name, 9: array.tobytes()}))
        return name


def _node(operator: str, inputs: list[str], output: str, domain: str, attributes: dict[str, float]) -> bytes:
    encoded = [
        _message({1: name, 3: value, 20: 2} if isinstance(value, int) else {1: name, 2: value, 20: _FLOAT})
        for name, value in attributes.items()
    ]
    return _message({1: inputs, 2: output, 4: operator, 5: encoded, 7: domain})


def _value_info(name: str, shape: list[str | int]) -> bytes:
    dimensions = [_message({1 if isinstance(size, int) else 2: size}) for size in shape]
    tensor_type = _message({1: _FLOAT, 2: _message({1: dimensions})})
    return _message({1: name, 2: _message({1: tensor_type})})


def _message(fields: dict[int, Any]) -> bytes:
    """In the wire format of Protocol Buffers. A list is a repeated field."""
    parts = []
    for number, given in fields.items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, int):
                parts += [_varint(number << 3), _varint(value)]
            elif isinstance(value, float):
                parts += [_varint(number << 3 | 5), struct.pack("<f", value)]
            else:
                data = value.encode() if isinstance(value, str) else value
                parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
