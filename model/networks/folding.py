"""Brings a network to the plain form that quantising expects. Its results stay the same."""

import numpy as np
import onnx

from model.arrays import Array
from model.networks.graph import Graph, attribute, names_read
from model.networks.runtime import Network
from model.options import CPU

MIN_OPSET = 13  # the first version of ONNX in which each channel can have its own step
ANY_FACE = np.zeros((1, 3, 112, 112), np.float32)


def folded(weights: bytes) -> Graph:
    """The network with its weights as plain constants, and batch norms merged into convolutions."""
    model = onnx.load_from_string(weights)
    if any(not each.domain and each.version < MIN_OPSET for each in model.opset_import):
        model = onnx.version_converter.convert_version(model, MIN_OPSET)
    graph = Graph(model)
    _fold_constants(graph)
    _fold_batch_norms(graph)
    return graph


def _fold_constants(graph: Graph) -> None:
    """Work out once whatever does not depend on the face, such as packed weights."""
    known, constant, varying = set(graph.constants), [], []
    for node in graph.nodes:
        if known.issuperset(names_read([node])):
            known.update(node.output)
            constant.append(node)
        else:
            varying.append(node)
    if names := sorted((known - set(graph.constants)).intersection(names_read(varying))):
        values = Network(graph.serialised(constant, names), CPU)(ANY_FACE)
        graph.constants.update(zip(names, values, strict=True))
    graph.nodes = varying


def _fold_batch_norms(graph: Graph) -> None:
    producers, readers, kept = graph.producers(), graph.readers(), []
    for node in graph.nodes:
        before = producers.get(node.input[0])
        if (
            node.op_type == "BatchNormalization"
            and before
            and before.op_type == "Conv"
            and len(readers[node.input[0]]) == 1
        ):
            gain, shift, mean, variance = (graph.constants[name] for name in node.input[1:])
            gain = gain / np.sqrt(variance + np.float32(attribute(node, "epsilon", 1e-5)))
            rescale_outputs(graph, before, gain, shift - mean * gain)
            before.output[:] = node.output
        else:
            kept.append(node)
    graph.nodes = kept


def rescale_outputs(graph: Graph, conv: onnx.NodeProto, gain: Array, shift: Array) -> None:
    """Make a convolution multiply each channel of its output by `gain`, and then add `shift`."""
    source, kernel, *bias = conv.input
    name = conv.output[0]
    if bias:
        shift = shift + gain * graph.constants[bias[0]]
    conv.input[:] = [
        source,
        graph.add_constant(f"{name}.kernel", graph.constants[kernel] * gain[:, None, None, None]),
        graph.add_constant(f"{name}.bias", shift),
    ]
