"""Rewrites a convolutional network in 8-bit integers, which a CPU runs about twice as fast.

The rewrite happens in memory at every start, so the network's file stays as its makers published
it. ONNX Runtime's own quantiser would take over a second for that, needs a folder to write to, and
leaves PReLU in floats.
"""

from typing import Any

import numpy as np
import onnx
from onnx import helper

from model.arrays import Array
from model.networks.folding import folded, rescale_outputs
from model.networks.graph import Graph
from model.networks.prelu import replace_prelus
from model.networks.ranges import Ranges, is_integer_prelu, is_layer


def quantised(weights: bytes, ranges: Ranges) -> bytes:
    """The network with those tensors, and the kernels that read them, rounded to 8 bits.

    It mostly just marks the roundings, which ONNX Runtime then fuses into integer operations.
    """
    graph = folded(weights)
    _equalise(graph, ranges)
    graph.nodes = _Rounder(graph, ranges).nodes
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
            by_group = scales.reshape(-1, kernel.shape[1], 1, 1)
            rescaled = kernel * by_group.repeat(len(kernel) // len(by_group), axis=0)
            conv.input[1] = graph.add_constant(f"{conv.output[0]}.kernel", rescaled)


class _Rounder:
    """Copies a graph's nodes, with the roundings between them.

    A rounded tensor `x` has its integers in `x.int`, and the values that they stand for in `x.8`.
    """

    def __init__(self, graph: Graph, ranges: Ranges) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._graph, self._ranges = graph, ranges
        self._grids: dict[str, list[str]] = {}
        """The names of the step and the zero point of each tensor that is rounded so far."""
        for node in graph.nodes:
            for name in node.input:
                if name in ranges and name not in self._grids:
                    self._round(name, self._grid(name))
            is_rounded = node.input[0] in self._grids
            if is_rounded and is_integer_prelu(graph, node) and node.output[0] not in ranges:
                self._prelu(node)
                continue
            if is_rounded and is_layer(node):
                self._round_weights(node)
            node.input[:] = [f"{name}.8" if name in self._grids else name for name in node.input]
            self.nodes.append(node)

    def _grid(self, name: str) -> list[str]:
        low, high, *_ = self._ranges[name]
        step = np.float32((high - low) / 255)
        return [
            self._graph.add_constant(f"{name}.step", step),
            self._graph.add_constant(f"{name}.zero", np.uint8(round(-low / step))),
        ]

    def _round(self, name: str, grid: list[str]) -> None:
        self._add("QuantizeLinear", [name, *grid], f"{name}.int")
        self._dequantise(name, grid)

    def _dequantise(self, name: str, grid: list[str]) -> None:
        self._grids[name] = grid
        self._add("DequantizeLinear", [f"{name}.int", *grid], f"{name}.8")

    def _prelu(self, node: onnx.NodeProto) -> None:
        """Take max(x, slope · x) of the integers themselves, which share one grid."""
        x, y = node.input[0], node.output[0]
        slopes = self._graph.constants[node.input[1]].reshape(-1, 1, 1, 1)
        kernel, sloped = self._kernel(y, slopes), f"{y}.sloped"
        self._add("Conv", [f"{x}.8", kernel], sloped, group=len(slopes))
        self._add("QuantizeLinear", [sloped, *self._grids[x]], f"{sloped}.int")
        self._add("Max", [f"{x}.int", f"{sloped}.int"], f"{y}.int")
        self._dequantise(y, self._grids[x])

    def _round_weights(self, layer: onnx.NodeProto) -> None:
        constants, name = self._graph.constants, layer.output[0]
        source, kernel, *bias = layer.input
        layer.input[1] = self._kernel(name, constants[kernel])
        if bias and layer.op_type == "Gemm":  # ONNX Runtime rounds only a convolution's itself
            steps = constants[self._grids[source][0]] * constants[f"{name}.kernel.step"]
            whole = np.rint(constants[bias[0]] / steps).astype(np.int32).ravel()
            layer.input[2] = self._constant(f"{name}.bias", whole, steps)

    def _kernel(self, layer: str, values: Array) -> str:
        """Round a layer's weights, with a step for each channel of its output."""
        rows = np.moveaxis(values, 1, -1).reshape(len(values), -1)
        largest = np.abs(rows).max(axis=1, initial=1e-4)
        if values.shape[1] > 1:
            # Without VNNI, x86 adds the products of two neighbouring channels in 16 bits. That
            # cannot overflow while the sum of the two weights also fits in 8.
            largest = np.maximum(largest, np.abs(rows[:, 1:] + rows[:, :-1]).max(axis=1))
        steps = largest / 127
        return self._constant(f"{layer}.kernel", np.rint(values.T / steps).T.astype(np.int8), steps)

    def _constant(self, name: str, whole: Array, steps: Array) -> str:
        parts = {"int": whole, "step": steps, "zero": np.zeros(len(steps), whole.dtype)}
        names = [self._graph.add_constant(f"{name}.{key}", part) for key, part in parts.items()]
        self._add("DequantizeLinear", names, f"{name}.8", axis=0)
        return f"{name}.8"

    def _add(self, operator: str, inputs: list[str], output: str, **attributes: Any) -> None:
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
