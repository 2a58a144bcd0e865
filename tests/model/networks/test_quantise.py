"""A network in 8-bit integers says what it says in floats."""

from functools import cache

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from model.networks.folding import folded
from model.networks.quantise import quantised
from model.networks.ranges import measure_ranges
from tests.engines import analyse, embedder, face, float_embedder
from tests.faces import PORTRAITS, portrait
from tests.rounding import BATCHES, error


@cache
def embeddings(network):
    """(2, faces, dimensions): in 8 bits, then in floats."""
    faces = [face("deep", number, each) for number in range(1, 41) for each in (1, 2)]
    faces += [analyse("deep", portrait(name))[0] for name in PORTRAITS]
    both = embedder(network), float_embedder(network)
    return np.array([[embed(each.crop).ravel() for each in faces] for embed in both])


def directions(embeddings):
    return embeddings / np.linalg.norm(embeddings, axis=-1, keepdims=True)


@pytest.mark.parametrize(("network", "cosine"), [("sface", 0.99), ("mobilefacenet", 0.98)])
def test_each_embedding_keeps_its_direction_and_its_length(network, cosine):
    both = embeddings(network)
    assert not np.allclose(*both, atol=1e-3), "nothing was rounded, so nothing is compared"
    rounded, exact = directions(both)
    assert (rounded * exact).sum(axis=1).min() > cosine
    np.testing.assert_allclose(*np.linalg.norm(both, axis=-1), rtol=0.08)


@pytest.mark.parametrize(
    ("network", "spread", "most"), [("sface", 0.012, 0.05), ("mobilefacenet", 0.025, 0.1)]
)
def test_the_likeness_of_two_faces_moves_little_and_in_no_one_direction(network, spread, most):
    rounded, exact = (each @ each.T for each in directions(embeddings(network)))
    errors = (rounded - exact)[np.triu_indices(len(exact), 1)]
    assert abs(errors.mean()) < 0.005
    assert errors.std() < spread
    assert abs(errors).max() < most


def small_network(largest_slope=0.9, loudness=1.0, opset=13):
    """Has each kind of layer. After the first, half the channels are `loudness` times louder."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : {opset}]>
        small (float[1, 3, 112, 112] face) => (float[1, 16] embedding) {{
            a = Conv <strides = [8, 8]> (face, first)
            b = BatchNormalization(a, gain, shift, mean, variance)
            c = PRelu(b, slopes)
            d = Conv <group = 8, strides = [2, 2]> (c, depthwise)
            e = PRelu(d, slopes)
            f = Conv(e, pointwise)
            g = Add(f, e)
            h = Flatten(g)
            embedding = Gemm <transB = 1> (h, dense, bias)
        }}""")
    random = np.random.default_rng(1)
    gain = np.tile([1, loudness], 4)
    constants = {
        "first": random.normal(size=(8, 3, 2, 2)),
        "gain": gain,
        "shift": gain * random.normal(size=8) / 4,
        "mean": random.normal(size=8),
        "variance": random.uniform(5, 20, 8),
        "slopes": np.linspace(-0.5, largest_slope, 8).reshape(8, 1, 1),
        "depthwise": random.normal(size=(8, 1, 2, 2)) / gain.reshape(8, 1, 1, 1),
        "pointwise": random.normal(size=(8, 8, 1, 1)),
        "dense": random.normal(size=(16, 8 * 7 * 7)),
        "bias": random.normal(size=16) * 50,
    }
    for name, values in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(values.astype("f"), name))
    return model.SerializeToString()


def operators(weights):
    return [node.op_type for node in onnx.load_from_string(weights).graph.node]


@pytest.mark.parametrize("opset", [11, 13])
def test_folding_removes_the_batch_norm_and_changes_no_result(opset):
    weights = small_network(opset=opset)
    plain = folded(weights).serialised()
    assert "BatchNormalization" not in operators(plain)
    assert error(weights, plain) < 1e-5


@pytest.mark.parametrize(
    ("network", "integer_prelus"),
    [
        ({}, 2),
        ({"opset": 11}, 2),
        ({"loudness": 50}, 2),  # without equalising, the quiet channels would round to nothing
        ({"largest_slope": 2}, 0),  # such a PReLU is no maximum, so it stays in floats
    ],
)
def test_a_small_network_rounds_closely(network, integer_prelus):
    weights = small_network(**network)
    rounded = quantised(weights, measure_ranges(weights, BATCHES, (0, 0)))
    assert 0.001 < error(weights, rounded) < 0.05
    assert operators(rounded).count("Max") == integer_prelus


def test_the_first_and_last_convolutions_can_stay_in_floats():
    weights = small_network()
    assert sorted(measure_ranges(weights, BATCHES, (0, 0))) == ["b", "d", "f", "face", "h"]
    assert sorted(measure_ranges(weights, BATCHES, (1, 1))) == ["b", "d"]
    assert measure_ranges(weights, BATCHES, (2, 1)) == {}


def test_the_ranges_that_release_0_1_0_measured_still_serve():
    # It measured only what enters a convolution or a sum, and no scales.
    weights, ranges = small_network(), {"face": (-5, 5), "c": (-3, 5), "e": (-6, 12)}
    assert 0.001 < error(weights, quantised(weights, ranges)) < 0.05
