"""Rewrites a network's PReLU activations, which take most of its time in ONNX Runtime on a CPU.

That operator is not vectorised, and makes the runtime leave its blocked memory layout. The same
function is x + (1 − slope) · relu(−x). With each product as a 1×1 convolution of one channel, the
runtime fuses it into two quick passes. The results differ only by rounding.
"""

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from model.arrays import Array


def without_prelu(weights: bytes) -> bytes:
    """The same network, with convolutions for each PReLU that has a slope for each channel."""
    try:
        model = onnx.load_from_string(weights)
    except DecodeError:  # ONNX Runtime reads a format of its own too
        return weights
    graph = model.graph
    constants = {each.name: each for each in graph.initializer}

    def times(name: str, factors: Array, product: str) -> onnx.NodeProto:
        kernel = numpy_helper.from_array(factors.reshape(-1, 1, 1, 1), f"{product}.kernel")
        graph.initializer.append(kernel)
        return helper.make_node("Conv", [name, kernel.name], [product], group=factors.size)

    nodes = []
    for node in graph.node:
        if node.op_type != "PRelu" or not _is_per_channel(constants.get(node.input[1])):
            nodes.append(node)
            continue
        x, y, slopes = (
            node.input[0],
            node.output[0],
            numpy_helper.to_array(constants[node.input[1]]),
        )
        nodes += [
            times(x, -np.ones_like(slopes), f"{y}.negated"),
            helper.make_node("Relu", [f"{y}.negated"], [f"{y}.below"]),
            times(f"{y}.below", 1 - slopes, f"{y}.lift"),
            helper.make_node("Add", [f"{y}.lift", x], [y]),
        ]
    if len(nodes) == len(graph.node):
        return weights
    graph.ClearField("node")
    graph.node.extend(nodes)
    return bytes(model.SerializeToString())


def _is_per_channel(slopes: onnx.TensorProto | None) -> bool:
    if slopes is None or slopes.data_type != onnx.TensorProto.FLOAT:
        return False
    shape = list(slopes.dims)
    return len(shape) in (3, 4) and shape[-2:] == [1, 1] and shape[-3] == np.prod(shape) > 1
