"""Rewriting PReLU changes no result."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from model.networks.prelu import without_prelu
from model.networks.runtime import Network
from model.networks.weights import load_weights
from model.options import CPU
from tests.engines import models


def operators(weights):
    return {node.op_type for node in onnx.load_from_string(weights).graph.node}


@pytest.mark.parametrize(
    ("shape", "rewritten"),
    [((16, 1, 1), True), ((1, 16, 1, 1), True), ((1,), False), ((1, 1, 1), False), ((4,), False)],
)
def test_any_slopes_give_what_the_standard_says(shape, rewritten):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 13]>
        small (float[1, 16, 4, 4] x) => (float[1, 16, 4, 4] z) {
            y = PRelu(x, slopes)
            z = Add(y, x)
        }""")
    random = np.random.default_rng(0)
    slopes = random.uniform(-2, 2, shape).astype(np.float32)
    model.graph.initializer.append(numpy_helper.from_array(slopes, "slopes"))
    batch, weights = random.normal(size=(1, 16, 4, 4)).astype("f"), model.SerializeToString()
    expected = ReferenceEvaluator(model).run(None, {"x": batch})[0]
    np.testing.assert_allclose(Network(weights, CPU)(batch)[0], expected, atol=1e-5)
    assert ("PRelu" not in operators(without_prelu(weights))) == rewritten


def test_sface_loses_every_prelu_and_embeds_as_before():
    weights, _ = load_weights(models() / "face_recognition_sface_2021dec_int8bq.onnx")
    batch = np.random.default_rng(0).uniform(0, 255, (1, 3, 112, 112)).astype(np.float32)
    as_published = Network(weights, CPU, integers=True)  # which is never rewritten
    assert "PRelu" in operators(weights) - operators(without_prelu(weights))
    np.testing.assert_allclose(Network(weights, CPU)(batch)[0], as_published(batch)[0], atol=1e-4)
