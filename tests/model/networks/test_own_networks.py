"""Quantising copes with what exporters write, beyond the forms that the shipped networks have."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from model.networks.quantise import quantised
from model.networks.ranges import measure_ranges
from model.networks.weights import load_weights
from tests.rounding import BATCHES, error

random = np.random.default_rng(0)
CONSTANTS = {
    "first": random.normal(size=(8, 3, 2, 2)) * np.tile([1, 4], 4).reshape(8, 1, 1, 1),
    "mix": random.normal(size=(8, 8, 1, 1)),
    "mix_1d": random.normal(size=(8, 8, 1)),
    "from_grey": random.uniform(0.8, 1, size=(8, 1, 2, 2)),
    "slopes": np.linspace(0.1, 0.9, 8).reshape(8, 1, 1),
    "negative_slopes": np.full((8, 1, 1), -3),
    "gain": random.uniform(0.5, 2, 8),
    "shift": random.normal(size=8),
}

# Each takes `a`, the first convolution's output, to `y`.
LAYERS = {
    "a bias that is left out by name": """
        b = Conv(a, mix, "")
        y = BatchNormalization(b, gain, shift, shift, gain)""",
    "a batch norm after a one-dimensional convolution": """
        shape = Constant <value = int64[3] {1, 8, 196}> ()
        b = Reshape(a, shape)
        c = Conv(b, mix_1d)
        y = BatchNormalization(c, gain, shift, shift, gain)""",
    "a batch norm that reads the output": """
        y = Conv(a, mix)
        unread = BatchNormalization(y, gain, shift, shift, gain)""",
    "a sum of sizes, as in PyTorch's chunk": """
        size = Shape(a)
        none = Constant <value = int64[4] {0, 0, 0, 0}> ()
        same = Add(size, none)
        b = Reshape(a, same)
        y = Conv(b, mix)""",
    "a sum with one number": """
        level = ReduceMean <keepdims = 0> (a)
        b = Add(a, level)
        y = Conv(b, mix)""",
    "a PReLU at the very end": """
        b = Conv(a, mix)
        y = PRelu(b, slopes)""",
    "a PReLU that is not the first to read its input": """
        b = Abs(a)
        c = Neg(b)
        d = Conv(c, mix)
        e = PRelu(c, negative_slopes)
        y = Add(d, e)""",
    "a PReLU that a branch reads": """
        b = PRelu(a, slopes)
        c = Conv(b, mix)
        yes = Constant <value = bool {1}> ()
        y = If(yes) <
            then_branch = sum () => (float[1, 8, 14, 14] d) { d = Add(b, c) },
            else_branch = same () => (float[1, 8, 14, 14] e) { e = Identity(c) }>""",
    "a kernel that depends on the face": """
        level = GlobalMaxPool(a)
        kernel = Mul(mix, level)
        b = Conv(a, kernel)
        y = BatchNormalization(b, gain, shift, shift, gain)""",
    "half precision": """
        b = Cast <to = 10> (a)
        kernel = Cast <to = 10> (mix)
        half = Cast <to = 10> (gain)
        c = Conv(b, kernel)
        d = BatchNormalization(c, half, half, half, half)
        y = Cast <to = 1> (d)""",
}


def network(layers, ir_version=8, opset=13):
    model = onnx.parser.parse_model(f"""
        <ir_version: {ir_version}, opset_import: ["" : {opset}]>
        own (float[1, 3, 112, 112] face) => (y) {{
            a = Conv <strides = [8, 8]> (face, first)
            {layers}
        }}""")
    for name, values in CONSTANTS.items():
        if any(name in node.input for node in model.graph.node):
            model.graph.initializer.append(numpy_helper.from_array(values.astype("f"), name))
    return model


def in_integers(weights):
    return quantised(weights, measure_ranges(weights, BATCHES, (0, 0)))


def assert_rounds_closely(weights):
    assert 0.001 < error(weights, in_integers(weights)) < 0.05


@pytest.mark.parametrize("layers", LAYERS)
def test_unusual_layers_round_closely(layers):
    assert_rounds_closely(network(LAYERS[layers]).SerializeToString())


def test_tensors_may_be_named_as_pytorch_names_them():
    model = network("b = Conv(a, mix)  y = Conv(b, mix)")
    names = {"a": "input", "b": "input.8"}
    for node in model.graph.node:
        for tensors in node.input, node.output:
            tensors[:] = [names.get(name, name) for name in tensors]
    assert_rounds_closely(model.SerializeToString())


def test_an_old_file_that_lists_its_weights_as_inputs_rounds_closely(tmp_path):
    model = network("b = PRelu(a, slopes)  y = Conv(b, mix)", ir_version=3, opset=8)
    model.graph.input.extend(
        onnx.helper.make_tensor_value_info(each.name, each.data_type, each.dims)
        for each in model.graph.initializer
    )
    onnx.save(model, tmp_path / "own.onnx")
    assert_rounds_closely(load_weights(tmp_path / "own.onnx")[0])


def test_a_convolution_of_one_grey_channel_cannot_overflow_without_vnni():
    model = network("b = ReduceMean <axes = [1]> (a)  y = Conv(b, from_grey)")
    constants = onnx.load_from_string(in_integers(model.SerializeToString())).graph.initializer
    [kernel] = (numpy_helper.to_array(each) for each in constants if each.dims == [8, 1, 2, 2])
    rows = kernel.reshape(8, -1).astype(int)
    assert 255 * np.abs(rows[:, 1:] + rows[:, :-1]).max() < 2**15
