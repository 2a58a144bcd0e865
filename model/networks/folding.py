"""Brings a network to the plain form that quantising expects. Its results stay the same."""

import numpy as np
import onnx

from model.arrays import Array
from model.networks.graph import Graph, attribute, derived, names_read
from model.networks.runtime import Network
from model.options import CPU

MIN_OPSET = 13  # the first version of ONNX in which each channel can have its own step
MIN_IR_VERSION = 4  # the first in which weights need not be listed among the inputs
UNUSED_FACE = np.zeros((1, 3, 112, 112), np.float32)  # a network must be given its input


def folded(weights: bytes) -> Graph:
    """The network with its weights as plain constants, and batch norms merged into convolutions."""
    model = onnx.load_from_string(weights)
    model.ir_version = max(model.ir_version, MIN_IR_VERSION)
    if any(not each.domain and each.version < MIN_OPSET for each in model.opset_import):
        model = onnx.version_converter.convert_version(model, MIN_OPSET)
    graph = Graph(model)
    for node in graph.nodes:
        if node.op_type in ("Conv", "Gemm"):  # a missing bias may be given as an empty name
            node.input[:] = list(filter(None, node.input))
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
    needed = names_read(varying) | graph.exposed
    if names := sorted((known - set(graph.constants)) & needed):
        values = Network(graph.serialised(constant, names), CPU)(UNUSED_FACE)
        graph.constants.update(zip(names, values, strict=True))
    graph.nodes = varying


def _fold_batch_norms(graph: Graph) -> None:
    producers, readers, kept = graph.producers(), graph.readers(), []
    for node in graph.nodes:
        source = node.input[0]
        if (
            node.op_type == "BatchNormalization"
            and graph.has_constant_weights(node)
            and graph.is_convolution(producers.get(source))
            and len(readers[source]) == 1
            and source not in graph.exposed
        ):
            gain, shift, mean, variance = (graph.constants[name] for name in node.input[1:])
            gain = gain / np.sqrt(variance + np.float32(attribute(node, "epsilon", 1e-5)))
            rescale_outputs(graph, producers[source], gain, shift - mean * gain)
            producers[source].output[:] = node.output
        else:
            kept.append(node)
    graph.nodes = kept


def rescale_outputs(graph: Graph, conv: onnx.NodeProto, gain: Array, shift: Array) -> None:
    """Make a convolution multiply each channel of its output by `gain`, and then add `shift`."""
    kernel, *bias = (graph.constants[name] for name in conv.input[1:])
    if bias:
        shift = shift + gain * bias[0]
    conv.input[1:] = [
        graph.add_constant(derived(conv.output[0], role), values.astype(kernel.dtype))
        for role, values in (("kernel", (kernel.T * gain).T), ("bias", shift))
    ]
