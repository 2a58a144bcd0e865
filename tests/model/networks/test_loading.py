"""Loading a user's network: its external weights, its digest and its execution provider."""

import hashlib

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from model.calibration.prior import Prior
from model.errors import NetworkUnavailable
from model.imaging.crop import BLANK
from model.networks.description import NetworkDescription
from model.networks.names import FITTED
from model.networks.runtime import Network
from model.options import CPU
from model.views.embedder import Embedder

CUDA = "CUDAExecutionProvider"
DESCRIPTION = NetworkDescription(
    file="own.onnx", channels="RGB", mean=(128, 128, 128), std=(128, 128, 128), quantise=True
)


def convolutions(seed=0):
    """A small embedder. The last kernel is a constant node, where the others are initializers."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 13]>
        small (float[1, 3, 112, 112] face) => (float[1, 147] embedding) {
            third = Constant <value = float[1] {0}> ()
            a = Conv <strides = [4, 4]> (face, first)
            b = Conv <strides = [2, 2]> (a, second)
            c = Conv <strides = [2, 2]> (b, third)
            embedding = Flatten(c)
        }""")
    kernels = np.random.default_rng(seed).normal(size=(3, 3, 3, 2, 2)).astype(np.float32)
    model.graph.initializer.extend(map(numpy_helper.from_array, kernels, ["first", "second"]))
    model.graph.node[0].attribute[0].t.CopyFrom(numpy_helper.from_array(kernels[2], "third"))
    return model


def export(model, folder, *, external):
    folder.mkdir()
    options = {"location": "own.onnx.data", "size_threshold": 0, "convert_attribute": True}
    onnx.save(model, folder / "own.onnx", save_as_external_data=external, **options)
    return folder / "own.onnx"


def load(path, ranges=None):
    return Embedder(DESCRIPTION, path, CPU, ranges or {})


def test_external_weights_embed_as_inner_ones_do_in_floats_and_quantised(tmp_path):
    inner = export(convolutions(), tmp_path / "inner", external=False)
    outer = export(convolutions(), tmp_path / "outer", external=True)
    np.testing.assert_array_equal(load(outer)(BLANK), load(inner)(BLANK))
    ranges = load(outer).measure([BLANK])
    assert ranges
    np.testing.assert_array_equal(load(outer, ranges)(BLANK), load(inner, ranges)(BLANK))


def test_external_weights_count_in_the_digest_and_their_folder_does_not(tmp_path):
    first, copy, retrained = (
        export(convolutions(seed), tmp_path / name, external=True)
        for name, seed in {"first": 0, "copy": 0, "retrained": 1}.items()
    )
    assert first.read_bytes() == retrained.read_bytes()
    assert load(copy).digest == load(first).digest != load(retrained).digest


def test_a_single_file_keeps_the_digest_that_existing_priors_record(tmp_path):
    path = export(convolutions(), tmp_path / "network", external=False)
    facts = b'{"channels":"RGB","mean":[128.0,128.0,128.0],"std":[128.0,128.0,128.0],'
    facts += b'"quantise":true}{}'
    assert load(path).digest == hashlib.sha256(path.read_bytes() + facts).hexdigest()[:16]


def test_missing_external_weights_are_named(tmp_path):
    path = export(convolutions(), tmp_path / "network", external=True)
    path.with_name("own.onnx.data").unlink()
    with pytest.raises(NetworkUnavailable, match=r"external weights.*own\.onnx\.data"):
        load(path)


def test_the_ranges_of_another_network_ask_for_calibrating_again(tmp_path):
    path = export(convolutions(), tmp_path / "network", external=False)
    with pytest.raises(NetworkUnavailable, match="run `facecca calibrate` again"):
        load(path, Prior.load(FITTED / "sface" / "prior.npz").ranges)


def test_a_network_that_runs_only_in_floats_is_told_to_stay_in_them(tmp_path):
    model = convolutions()
    infinite = np.full((3, 3, 2, 2), np.inf, np.float32)
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(infinite, "first"))
    embedder = load(export(model, tmp_path / "network", external=False))
    with pytest.raises(NetworkUnavailable, match="set `quantise = false`"):
        embedder.measure([BLANK])


@pytest.mark.parametrize("length", [0, 3, 100_000])
def test_a_prior_that_was_copied_in_part_is_named(tmp_path, length):
    (tmp_path / "prior.npz").write_bytes((FITTED / "classic.npz").read_bytes()[:length])
    with pytest.raises(NetworkUnavailable, match=r"prior\.npz is damaged"):
        Prior.load(tmp_path / "prior.npz")


@pytest.fixture
def onnxruntime():
    Network(convolutions().SerializeToString(), CPU)  # which imports it with its telemetry off
    import onnxruntime

    return onnxruntime


# Some versions warn of the provider before they drop it, and a server does not stop for warnings.
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_provider_that_is_listed_but_does_not_load_is_an_error(onnxruntime, monkeypatch):
    # A GPU build lists CUDA even on a machine that lacks CUDA's libraries.
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    with pytest.raises(NetworkUnavailable, match=f"cannot run the network on {CUDA}"):
        Network(convolutions().SerializeToString(), CUDA)


def test_a_provider_that_fails_later_is_not_replaced(onnxruntime, monkeypatch):
    runtime = onnxruntime.capi.onnxruntime_pybind11_state
    network = Network(convolutions().SerializeToString(), CPU)
    real_run, faults = runtime.InferenceSession.run, [runtime.EPFail("The device is lost.")]

    def run(*arguments):
        if faults:
            raise faults.pop()
        return real_run(*arguments)

    monkeypatch.setattr(runtime.InferenceSession, "run", run)
    with pytest.raises(runtime.EPFail):
        network(np.zeros((1, 3, 112, 112), np.float32))
