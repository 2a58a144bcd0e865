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
from model.networks.graph import Graph, derived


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
    """Do the same to an opened graph, in place."""

    def times(name: str, factors: Array, product: str) -> onnx.NodeProto:
        kernel = graph.add_constant(derived(product, "kernel"), factors.reshape(-1, 1, 1, 1))
        return helper.make_node("Conv", [name, kernel], [product], group=factors.size)

    nodes = []
    for node in graph.nodes:
        if not is_per_channel(graph, node):
            nodes.append(node)
            continue
        x, y, slopes = node.input[0], node.output[0], graph.constants[node.input[1]]
        negated, below_zero, correction = (derived(y, role) for role in ("neg", "relu", "sloped"))
        nodes += [
            times(x, -np.ones_like(slopes), negated),
            helper.make_node("Relu", [negated], [below_zero]),
            times(below_zero, 1 - slopes, correction),
            helper.make_node("Add", [correction, x], [y]),
        ]
    graph.nodes = nodes


def is_per_channel(graph: Graph, node: onnx.NodeProto) -> bool:
    """Whether this node is a PReLU with a constant slope for each channel of a picture."""
    slopes = graph.constants.get(node.input[1]) if node.op_type == "PRelu" else None
    if slopes is None or slopes.dtype != np.float32:
        return False
    return slopes.ndim in (3, 4) and slopes.shape[-3:] == (slopes.size, 1, 1) and slopes.size > 1


def is_integer_prelu(graph: Graph, node: onnx.NodeProto) -> bool:
    """Whether this is a PReLU that can run in integers, as max(x, slope · x).

    That takes slopes of at most 1, and readers that can all be given its rounded output instead.
    """
    return (
        is_per_channel(graph, node)
        and bool(graph.constants[node.input[1]].max() <= 1)
        and node.output[0] not in graph.exposed
    )
