"""A convolutional network in 8-bit integers, which a CPU runs over twice as fast.

The rewrite happens in memory at every start, so the network's file stays as its makers published
it. ONNX Runtime's own quantiser would take over a second for that, and needs a folder to write to.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from model.arrays import Array
from model.networks.runtime import Network
from model.options import CPU

Ranges = Mapping[str, tuple[float, float]]
"""The least and greatest value of each tensor that is to be rounded."""

FLOAT_CONVOLUTIONS = 2  # the last ones stay in floats: they cost little, and their error shows


def measure_ranges(weights: bytes, batches: Iterable[Array]) -> Ranges:
    """Measure the tensors that enter or leave a convolution or a sum, over typical inputs."""
    model = onnx.load_from_string(weights)
    graph = model.graph
    constants = {each.name for each in graph.initializer}
    last = [index for index, node in enumerate(graph.node) if node.op_type == "Conv"][
        -FLOAT_CONVOLUTIONS:
    ]
    nodes = [
        node for node in graph.node[: min(last, default=0) + 1] if node.op_type in ("Conv", "Add")
    ]
    names = sorted({name for node in nodes for name in node.input} - constants)
    graph.ClearField("output")
    graph.output.extend(map(helper.make_empty_tensor_value_info, names))

    network = Network(model.SerializeToString(), CPU)
    seen = np.array([[(each.min(), each.max()) for each in network(batch)] for batch in batches])
    lows, highs = seen[..., 0].min(axis=0, initial=0), seen[..., 1].max(axis=0, initial=1e-6)
    return dict(zip(names, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


def quantised(weights: bytes, ranges: Ranges) -> bytes:
    """The network with those tensors and the kernels between them rounded to 8 bits.

    It only marks the roundings, which ONNX Runtime then fuses into integer operations.
    """
    model = onnx.load_from_string(weights)
    graph = model.graph
    kernels = {each.name: each for each in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    rounded: set[str] = set()

    def constants(name: str, **arrays: Any) -> list[str]:
        added = [numpy_helper.from_array(array, f"{name}.{key}") for key, array in arrays.items()]
        graph.initializer.extend(added)
        return [each.name for each in added]

    def activation(name: str) -> str:
        if name not in rounded:
            rounded.add(name)
            low, high = ranges[name]
            step = np.float32((high - low) / 255)
            grid = constants(name, step=step, zero=np.uint8(round(-low / step)))
            nodes.append(helper.make_node("QuantizeLinear", [name, *grid], [f"{name}.int"]))
            nodes.append(
                helper.make_node("DequantizeLinear", [f"{name}.int", *grid], [f"{name}.8"])
            )
        return f"{name}.8"

    def kernel(name: str) -> str:
        values = numpy_helper.to_array(kernels[name])
        # Without VNNI, x86 adds two channels' products in 16 bits, so mixing kernels get 7 bits.
        levels = 127 if values.shape[1] == 1 else 63
        steps = np.abs(values).max(axis=(1, 2, 3), initial=1e-4) / levels  # one for each channel
        whole = np.rint(values / steps[:, None, None, None]).astype(np.int8)
        parts = constants(name, int=whole, step=steps, zero=np.zeros(len(steps), np.int8))
        nodes.append(helper.make_node("DequantizeLinear", parts, [f"{name}.8"], axis=0))
        return f"{name}.8"

    for node in graph.node:
        if node.op_type == "Conv" and node.input[0] in ranges:
            node.input[1] = kernel(node.input[1])
        node.input[:] = [activation(name) if name in ranges else name for name in node.input]
        nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)
    return bytes(model.SerializeToString())
