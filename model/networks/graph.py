"""An ONNX network, opened so that it can be rewritten."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

from model.arrays import Array


class Graph:
    """A network's nodes as a list, in the order in which they run, and its constants as arrays."""

    def __init__(self, model: onnx.ModelProto) -> None:
        graph = model.graph
        self.nodes = list(graph.node)
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self.outputs = [each.name for each in graph.output]
        self.exposed = {*self.outputs, *_names_in_subgraphs(self.nodes)}
        """The tensors that are read from outside `nodes`, so a rewrite must leave them as is."""
        self._model = model

    def add_constant(self, name: str, values: Array | np.generic) -> str:
        """Add or replace a constant, and return its name."""
        self.constants[name] = np.asarray(values)
        return name

    def is_layer(self, node: onnx.NodeProto) -> bool:
        """Whether this is a convolution or a fully connected layer, with constant weights.

        The first axis of its kernel is then the channel of its output.
        """
        is_dense = node.op_type == "Gemm" and attribute(node, "transB", 0) == 1
        return (node.op_type == "Conv" or is_dense) and self.has_constant_weights(node)

    def is_convolution(self, node: onnx.NodeProto | None) -> bool:
        """Whether this is a convolution with constant weights."""
        return node is not None and node.op_type == "Conv" and self.has_constant_weights(node)

    def has_constant_weights(self, node: onnx.NodeProto) -> bool:
        return all(name in self.constants for name in node.input[1:])

    def producers(self) -> dict[str, onnx.NodeProto]:
        """The node that computes each tensor."""
        return {name: node for node in self.nodes for name in node.output}

    def readers(self) -> dict[str, list[onnx.NodeProto]]:
        """The nodes that read each tensor."""
        readers = defaultdict(list)
        for node in self.nodes:
            for name in node.input:
                readers[name].append(node)
        return readers

    def serialised(
        self, nodes: Iterable[onnx.NodeProto] | None = None, outputs: Iterable[str] | None = None
    ) -> bytes:
        """The network as ONNX, or the part of it that these nodes and outputs make."""
        nodes = list(self.nodes if nodes is None else nodes)
        outputs = list(self.outputs if outputs is None else outputs)
        needed = {*outputs, *names_read(nodes)}
        constants = (name for name in self.constants if name in needed)
        graph = helper.make_graph(
            nodes,
            self._model.graph.name,
            self._model.graph.input,
            list(map(helper.make_empty_tensor_value_info, outputs)),
            [numpy_helper.from_array(self.constants[name], name) for name in constants],
            sparse_initializer=self._model.graph.sparse_initializer,
        )
        model = helper.make_model(
            graph,
            ir_version=self._model.ir_version,
            opset_imports=self._model.opset_import,
            functions=self._model.functions,
        )
        return bytes(model.SerializeToString())


def derived(name: str, role: str) -> str:
    """Name a tensor that a rewrite adds. A dot would not do: PyTorch has `input` and `input.8`."""
    return f"{name}#{role}"


def names_read(nodes: Sequence[onnx.NodeProto]) -> set[str]:
    """The name of every value that these nodes read, or that their subgraphs use."""
    inputs = {name for node in nodes for name in node.input if name}  # one left out has no name
    return inputs | _names_in_subgraphs(nodes)


def _names_in_subgraphs(nodes: Sequence[onnx.NodeProto]) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        for each in node.attribute:
            for subgraph in (each.g, *each.graphs):
                names.update(names_read(subgraph.node), (output.name for output in subgraph.output))
    return names


def attribute(node: onnx.NodeProto, name: str, default: float) -> float:
    """The value of a node's numeric attribute."""
    found = (helper.get_attribute_value(each) for each in node.attribute if each.name == name)
    return next(found, default)
