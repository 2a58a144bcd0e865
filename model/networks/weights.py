"""Reading an ONNX network whose weights may lie in other files, as PyTorch exports them."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, Message
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data

from model.errors import NetworkUnavailable
from model.networks.downloads import read_network
from model.networks.graph import names_read


def load_weights(path: Path) -> tuple[bytes, "hashlib._Hash"]:
    """Return the network with all of its weights inside it, and a SHA-256 of all that was read.

    The hash covers the bytes on disk, so it does not depend on how a version of onnx writes them.
    """
    content = read_network(path)
    checksum = hashlib.sha256(content)
    try:
        model = onnx.load_from_string(content)
    except DecodeError:  # ONNX Runtime reads a format of its own too, so let it be the judge
        return content, checksum

    external = [tensor for tensor in _tensors(model) if uses_external_data(tensor)]
    for tensor in external:
        try:
            load_external_data_for_tensor(tensor, str(path.parent))
        except (OSError, ValueError, onnx.checker.ValidationError) as error:
            raise NetworkUnavailable(
                f"Cannot read the external weights of {path}: {error}"
            ) from None
        # Older versions of onnx leave the tensor marked as external.
        tensor.data_location = onnx.TensorProto.DEFAULT
        tensor.ClearField("external_data")
        checksum.update(tensor.raw_data)
    changed = _drop_weights_from_inputs(model.graph) or external
    return model.SerializeToString() if changed else content, checksum


def _drop_weights_from_inputs(graph: onnx.GraphProto) -> bool:
    """Leave only the true inputs, and say if there were others.

    Some exporters, such as SFace's, list the weights too, even those that quantising has since
    replaced and that nothing reads. A runtime then cannot optimise the network, or refuses it.
    """
    provided = {each.name for each in graph.initializer}
    provided.update(name for node in graph.node for name in node.output)
    needed = {*names_read(graph.node), *(each.name for each in graph.output)} - provided
    listed = list(graph.input)
    graph.ClearField("input")
    graph.input.extend(each for each in listed if each.name in needed)
    return len(graph.input) < len(listed)


def _tensors(part: Message) -> Iterator[onnx.TensorProto]:
    """Yield every tensor in a part of a network, including those of constants and subgraphs."""
    if isinstance(part, onnx.TensorProto):
        yield part
        return
    for field, value in part.ListFields():
        if field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                yield from _tensors(child)
