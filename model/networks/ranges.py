"""Measures how far a network's tensors range, which decides how they are rounded to 8 bits."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from model.arrays import Array
from model.networks.folding import folded
from model.networks.graph import Graph
from model.networks.prelu import is_integer_prelu
from model.networks.runtime import Network
from model.options import CPU

Ranges = Mapping[str, Sequence[float]]
"""The least and the greatest value of each tensor that is to be rounded.

If the tensor's channels are to be equalised, a scale for each follows. The two values then apply
to the tensor once each channel is divided by its scale.
"""

# At 1, every channel would fill the range, but the next kernel would be too uneven to round well.
EQUALISING_POWER = 0.9
MIN_CHANNEL_SCALE = 0.01  # of the widest channel's, since other faces may give a narrow one more
MIN_EXTENT = np.float32(1e-6)  # to each side of zero, so that no range is empty or lacks zero


def measure_ranges(weights: bytes, batches: Iterable[Array], in_floats: tuple[int, int]) -> Ranges:
    """Measure the tensors that are to be rounded, over typical inputs.

    `in_floats` says how many of the first convolutions, and of the last, stay in floats.
    """
    graph = folded(weights)
    if not (names := _to_round(graph, *in_floats)):
        return {}
    readers, ranges = graph.readers(), {}
    for name, (low, high) in _extremes(graph, names, batches).items():
        for reader in readers[name]:
            if is_integer_prelu(graph, reader):
                # Its output is rounded as its input is, so one range must cover both.
                high = np.maximum(high, low * graph.constants[reader.input[1]].ravel())
        scales = np.empty(0)
        if _can_equalise(graph, name):
            scales = _channel_scales(low, high)
            low, high = low / scales, high / scales
        ranges[name] = [float(low.min()), float(high.max()), *scales.tolist()]
    return ranges


def _to_round(graph: Graph, first: int, last: int) -> list[str]:
    """Name the inputs of the layers, sums and PReLUs, leaving out the convolutions at each end.

    An integer PReLU's output is rounded with its input, so it gets no range of its own.
    """
    convs = [index for index, node in enumerate(graph.nodes) if node.op_type == "Conv"]
    if first + last >= len(convs):
        return []
    # The next convolution counts too, since its input is the output of the last integer one. It
    # runs in floats, though with a rounded input and kernel.
    nodes = graph.nodes[convs[first] : convs[-last] + 1 if last else None]
    names = {
        name
        for node in nodes
        if graph.is_layer(node) or node.op_type == "Add" or is_integer_prelu(graph, node)
        for name in node.input
    }
    before_prelu = {n.output[0]: n.input[0] for n in graph.nodes if is_integer_prelu(graph, n)}
    return sorted({before_prelu.get(name, name) for name in names - set(graph.constants)})


def _extremes(graph: Graph, names: list[str], batches: Iterable[Array]) -> dict[str, Array]:
    """The least and the greatest value in each channel of these tensors, as (2, channels).

    Tensors that are not float32, or have no channels, are left out. A sum of sizes is one.
    """
    network = Network(graph.serialised(outputs=names), CPU)
    low: dict[str, Array] = {}
    high: dict[str, Array] = {}
    for batch in batches:
        for name, values in zip(names, network(batch), strict=True):
            if values.dtype == np.float32 and values.ndim > 1:
                channels = values.reshape(values.shape[1], -1)
                low[name] = np.minimum(low.get(name, -MIN_EXTENT), channels.min(axis=1))
                high[name] = np.maximum(high.get(name, MIN_EXTENT), channels.max(axis=1))
    return {name: np.array([low[name], high[name]]) for name in low}


def _can_equalise(graph: Graph, name: str) -> bool:
    """Whether a tensor feeds just one PReLU, with convolutions around them to take its scales."""
    readers = graph.readers()
    prelu, *others = readers[name]
    if others or name in graph.exposed or not is_integer_prelu(graph, prelu):
        return False
    return all(map(graph.is_convolution, [graph.producers().get(name), *readers[prelu.output[0]]]))


def _channel_scales(low: Array, high: Array) -> Array:
    """What to divide each channel by, so that a narrow one is not lost in a wide one's steps."""
    widths = np.maximum(low / np.median(low), high / np.median(high))
    scales: Array = (widths / widths.max()).clip(min=MIN_CHANNEL_SCALE) ** EQUALISING_POWER
    return scales.astype(float).round(3)
