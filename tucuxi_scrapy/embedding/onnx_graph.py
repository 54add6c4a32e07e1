"""Writes a BERT encoder's weights as an ONNX graph with 8-bit matrices, so that no torch is needed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

Weights = Callable[[str], NDArray[np.float32]]


def encoder_graph(weights: Weights, config: dict[str, Any]) -> ModelProto:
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
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Returns the name of its output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain = "com.microsoft" if operator in self._RUNTIME_OPERATORS else ""
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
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

    def model(self, output: str, size: int) -> ModelProto:
        self._nodes.append(helper.make_node("Identity", [output], ["states"]))
        embedded, states = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["texts", tokens, size])
            for name, tokens in (("embedded", "tokens"), ("states", 1))
        )
        graph = helper.make_graph(self._nodes, "encoder", [embedded], [states], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(
            numpy_helper.from_array(np.ascontiguousarray(array), f"constant{len(self._constants)}")
        )
        return self._constants[-1].name
