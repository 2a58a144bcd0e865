"""An ONNX network, opened so that it can be rewritten."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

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
        self._model = model

    def add_constant(self, name: str, values: Array | np.generic) -> str:
        self.constants[name] = np.asarray(values)
        return name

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
        graph = helper.make_graph(
            nodes,
            self._model.graph.name,
            self._model.graph.input,
            list(map(helper.make_empty_tensor_value_info, outputs)),
            [
                numpy_helper.from_array(v, name)
                for name, v in self.constants.items()
                if name in needed
            ],
            sparse_initializer=self._model.graph.sparse_initializer,
        )
        model = helper.make_model(
            graph,
            ir_version=self._model.ir_version,
            opset_imports=self._model.opset_import,
            functions=self._model.functions,
        )
        return bytes(model.SerializeToString())


def names_read(nodes: Iterable[onnx.NodeProto]) -> Iterator[str]:
    """Yield the name of every value that these nodes read, or that their subgraphs use."""
    for node in nodes:
        yield from filter(None, node.input)  # an input that is left out has an empty name
        for each in node.attribute:
            for subgraph in (each.g, *each.graphs):
                yield from names_read(subgraph.node)
                yield from (output.name for output in subgraph.output)


def attribute(node: onnx.NodeProto, name: str, default: float) -> float:
    found = (helper.get_attribute_value(each) for each in node.attribute if each.name == name)
    return next(found, default)
