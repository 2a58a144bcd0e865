"""Rewrites a convolutional network in 8-bit integers, which a CPU runs about twice as fast.

The rewrite happens in memory at every start, so the network's file stays as its makers published
it. ONNX Runtime's own quantiser would take over a second for that, needs a folder to write to, and
leaves PReLU in floats.
"""

from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper

from model.arrays import Array
from model.networks.folding import folded, rescale_outputs
from model.networks.graph import Graph, attribute, derived
from model.networks.prelu import is_integer_prelu, replace_prelus
from model.networks.ranges import Ranges

MIN_LARGEST_WEIGHT = 1e-4  # gives a channel whose weights are all zero a step that is not


def quantised(weights: bytes, ranges: Ranges) -> bytes:
    """The network with those tensors, and the kernels that read them, rounded to 8 bits.

    It mostly just marks the roundings, which ONNX Runtime then fuses into integer operations.
    """
    graph = folded(weights)
    _equalise(graph, ranges)
    graph.nodes = _Rounder(graph, ranges).rounded_nodes()
    replace_prelus(graph)
    return graph.serialised()


def _equalise(graph: Graph, ranges: Ranges) -> None:
    """Divide channels by their scales before a PReLU, and multiply them back after it.

    That changes no result, since PReLU(x / s) = PReLU(x) / s (Nagel et al. 2019).
    """
    producers, readers = graph.producers(), graph.readers()
    for name, (_, _, *listed) in ranges.items():
        if not len(scales := np.array(listed, np.float32)):
            continue
        rescale_outputs(graph, producers[name], 1 / scales, np.zeros_like(scales))
        [prelu] = readers[name]
        for conv in readers[prelu.output[0]]:
            kernel = graph.constants[conv.input[1]]
            # Each group of the convolution's outputs reads its own run of the channels.
            by_group = scales.reshape(-1, kernel.shape[1], 1, 1)
            rescaled = kernel * by_group.repeat(len(kernel) // len(by_group), axis=0)
            conv.input[1] = graph.add_constant(derived(conv.output[0], "kernel"), rescaled)


class _Grid(NamedTuple):
    """Names the constants by which an integer stands for the value (integer − zero) · step."""

    step: str
    zero: str


class _Rounder:
    """Copies a graph's nodes, with the roundings between them.

    A rounded tensor `x` has its integers in `x#int`, and the values that they stand for in
    `x#rounded`, which its readers then take instead.
    """

    def __init__(self, graph: Graph, ranges: Ranges) -> None:
        self._graph, self._ranges = graph, ranges
        self._nodes: list[onnx.NodeProto] = []
        self._grids: dict[str, _Grid] = {}
        """The grid of each tensor that is rounded so far."""

    def rounded_nodes(self) -> list[onnx.NodeProto]:
        graph, ranges, grids = self._graph, self._ranges, self._grids
        for node in graph.nodes:
            for name in node.input:
                if name in ranges and name not in grids:
                    self._round_tensor(name)
            is_rounded = node.input[0] in grids
            if is_rounded and is_integer_prelu(graph, node) and node.output[0] not in ranges:
                self._add_prelu(node)
                continue
            if is_rounded and graph.is_layer(node):
                self._round_weights(node)
            node.input[:] = [_rounded(name) if name in grids else name for name in node.input]
            self._nodes.append(node)
        return self._nodes

    def _round_tensor(self, name: str) -> None:
        low, high, *_ = self._ranges[name]
        step = np.float32((high - low) / 255)
        grid = self._add_grid(name, step, np.uint8(round(-low / step)))
        self._add("QuantizeLinear", [name, *grid], _integers(name))
        self._dequantise(name, grid)

    def _dequantise(self, name: str, grid: _Grid) -> None:
        self._grids[name] = grid
        self._add("DequantizeLinear", [_integers(name), *grid], _rounded(name))

    def _add_prelu(self, node: onnx.NodeProto) -> None:
        """Take max(x, slope · x) of the integers themselves, which share one grid."""
        x, y, sloped = node.input[0], node.output[0], derived(node.output[0], "sloped")
        slopes = self._graph.constants[node.input[1]].reshape(-1, 1, 1, 1)
        kernel = self._add_weights(derived(y, "kernel"), slopes, _steps(slopes, depthwise=True))
        self._add("Conv", [_rounded(x), kernel], sloped, group=len(slopes))
        self._add("QuantizeLinear", [sloped, *self._grids[x]], _integers(sloped))
        self._add("Max", [_integers(x), _integers(sloped)], _integers(y))
        self._dequantise(y, self._grids[x])

    def _round_weights(self, layer: onnx.NodeProto) -> None:
        constants, name = self._graph.constants, layer.output[0]
        kernel, *bias = (constants[each] for each in layer.input[1:])
        depthwise = kernel.shape[:2] == (attribute(layer, "group", 1), 1)
        steps = _steps(kernel, depthwise=depthwise)
        layer.input[1] = self._add_weights(derived(name, "kernel"), kernel, steps)
        if bias and layer.op_type == "Gemm":  # ONNX Runtime rounds a convolution's bias by itself
            steps = constants[self._grids[layer.input[0]].step] * steps
            values = np.broadcast_to(bias[0].ravel(), steps.shape)
            layer.input[2] = self._add_weights(derived(name, "bias"), values, steps, np.int32)

    def _add_weights(self, name: str, values: Array, steps: Array, dtype: type = np.int8) -> str:
        """Store values as integers, with a step for each row, and name what they stand for."""
        integers = self._graph.add_constant(
            _integers(name), np.rint(values.T / steps).T.astype(dtype)
        )
        grid = self._add_grid(name, steps, np.zeros(len(steps), dtype))
        self._add("DequantizeLinear", [integers, *grid], _rounded(name), axis=0)
        return _rounded(name)

    def _add_grid(self, name: str, step: Array | np.generic, zero: Array | np.generic) -> _Grid:
        add = self._graph.add_constant
        return _Grid(add(derived(name, "step"), step), add(derived(name, "zero"), zero))

    def _add(self, operator: str, inputs: list[str], output: str, **attributes: Any) -> None:
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))


def _steps(kernel: Array, *, depthwise: bool) -> Array:
    """The finest step at which each output channel's weights fit in 8 bits."""
    rows = np.moveaxis(kernel, 1, -1).reshape(len(kernel), -1)  # in the order of multiplying
    largest = np.abs(rows).max(axis=1, initial=MIN_LARGEST_WEIGHT)
    if not depthwise:
        # Without VNNI, x86 adds the products of two neighbouring weights in 16 bits. That cannot
        # overflow while the sum of the two weights also fits in 8.
        largest = np.maximum(largest, np.abs(rows[:, 1:] + rows[:, :-1]).max(axis=1, initial=0))
    return np.asarray(largest / 127)


def _integers(name: str) -> str:
    return derived(name, "int")


def _rounded(name: str) -> str:
    return derived(name, "rounded")
