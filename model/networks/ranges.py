"""Measures how far a network's tensors range, which decides how they are rounded to 8 bits."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import onnx

from model.arrays import Array
from model.networks.folding import folded
from model.networks.graph import Graph, attribute
from model.networks.prelu import is_per_channel
from model.networks.runtime import Network
from model.options import CPU

Ranges = Mapping[str, Sequence[float]]
"""The least and the greatest value of each tensor that is to be rounded.

A scale for each channel may follow. The two values then hold once the channels are divided by them.
"""

# At 1, every channel would fill the range, but the next kernel would be too uneven to round well.
EQUALISING_POWER = 0.9
MIN_CHANNEL_SCALE = 0.01  # of the widest channel's, since a quiet channel may yet stir


def measure_ranges(weights: bytes, batches: Iterable[Array], in_floats: tuple[int, int]) -> Ranges:
    """Measure the tensors that are to be rounded, over typical inputs.

    `in_floats` says how many of the first convolutions, and of the last, stay in floats.
    """
    graph = folded(weights)
    if not (names := _to_round(graph, *in_floats)):
        return {}
    producers, readers = graph.producers(), graph.readers()
    ranges = {}
    for name, (low, high) in _extremes(graph, names, batches).items():
        scales, (reader, *others) = np.empty(0), readers[name]
        if is_integer_prelu(graph, reader):
            # Its output is rounded as its input is, so one range must cover both.
            high = np.maximum(high, low * graph.constants[reader.input[1]].ravel())
            around = [producers.get(name), *readers[reader.output[0]]]
            if not others and all(node and node.op_type == "Conv" for node in around):
                scales = _channel_scales(low, high)
                low, high = low / scales, high / scales
        ranges[name] = [float(low.min()), float(high.max()), *scales.tolist()]
    return ranges


def _to_round(graph: Graph, first: int, last: int) -> list[str]:
    """Name the inputs of the layers, sums and PReLUs between those convolutions."""
    convs = [index for index, node in enumerate(graph.nodes) if node.op_type == "Conv"]
    if first + last >= len(convs):
        return []
    # The next convolution counts too, since its input is the output of the last integer one.
    nodes = graph.nodes[convs[first] : convs[-last] + 1 if last else None]
    names = {
        name
        for node in nodes
        if is_layer(node) or node.op_type == "Add" or is_integer_prelu(graph, node)
        for name in node.input
    }
    before_prelu = {n.output[0]: n.input[0] for n in graph.nodes if is_integer_prelu(graph, n)}
    return sorted({before_prelu.get(name, name) for name in names - set(graph.constants)})


def is_layer(node: onnx.NodeProto) -> bool:
    """Whether this is a convolution, or a fully connected layer with a row for each output."""
    return node.op_type == "Conv" or (node.op_type == "Gemm" and attribute(node, "transB", 0) == 1)


def is_integer_prelu(graph: Graph, node: onnx.NodeProto) -> bool:
    """Whether this is a PReLU that equals max(x, slope · x), as it does for slopes up to 1."""
    return is_per_channel(graph, node) and bool(graph.constants[node.input[1]].max() <= 1)


def _extremes(graph: Graph, names: list[str], batches: Iterable[Array]) -> dict[str, Array]:
    """The least and the greatest value in each channel of these tensors, as (2, channels)."""
    network = Network(graph.serialised(outputs=names), CPU)
    low, high = dict.fromkeys(names, np.float32(-1e-6)), dict.fromkeys(names, np.float32(1e-6))
    for batch in batches:
        for name, values in zip(names, network(batch), strict=True):
            channels = values.reshape(values.shape[1], -1)
            low[name] = np.minimum(low[name], channels.min(axis=1))
            high[name] = np.maximum(high[name], channels.max(axis=1))
    return {name: np.array([low[name], high[name]]) for name in names}


def _channel_scales(low: Array, high: Array) -> Array:
    """What to divide each channel by, so that a quiet one is not lost in a loud one's steps."""
    widths = np.maximum(low / np.median(low), high / np.median(high))
    scales: Array = (widths / widths.max()).clip(min=MIN_CHANNEL_SCALE) ** EQUALISING_POWER
    return scales.astype(float).round(3)
