"""Rewrites a network's PReLU activations, which take most of its time in ONNX Runtime on a CPU.

That operator is not vectorised, and makes the runtime leave its blocked memory layout. The same
function is x + (1 − slope) · relu(−x). With each product as a 1×1 convolution of one channel, the
runtime fuses it into two quick passes. The results differ only by rounding.
"""

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper

from model.arrays import Array
from model.networks.graph import Graph


def without_prelu(weights: bytes) -> bytes:
    """The same network, with convolutions for each PReLU that has a slope for each channel."""
    try:
        model = onnx.load_from_string(weights)
    except DecodeError:  # ONNX Runtime reads a format of its own too
        return weights
    if not any(node.op_type == "PRelu" for node in model.graph.node):
        return weights
    replace_prelus(graph := Graph(model))
    return graph.serialised()


def replace_prelus(graph: Graph) -> None:
    def times(name: str, factors: Array, product: str) -> onnx.NodeProto:
        kernel = graph.add_constant(f"{product}.kernel", factors.reshape(-1, 1, 1, 1))
        return helper.make_node("Conv", [name, kernel], [product], group=factors.size)

    nodes = []
    for node in graph.nodes:
        if not is_per_channel(graph, node):
            nodes.append(node)
            continue
        x, y, slopes = node.input[0], node.output[0], graph.constants[node.input[1]]
        nodes += [
            times(x, -np.ones_like(slopes), f"{y}.negated"),
            helper.make_node("Relu", [f"{y}.negated"], [f"{y}.below"]),
            times(f"{y}.below", 1 - slopes, f"{y}.lift"),
            helper.make_node("Add", [f"{y}.lift", x], [y]),
        ]
    graph.nodes = nodes


def is_per_channel(graph: Graph, node: onnx.NodeProto) -> bool:
    """Whether this node is a PReLU with a constant slope for each channel of a picture."""
    slopes = graph.constants.get(node.input[1]) if node.op_type == "PRelu" else None
    if slopes is None or slopes.dtype != np.float32:
        return False
    return slopes.ndim in (3, 4) and slopes.shape[-3:] == (slopes.size, 1, 1) and slopes.size > 1
