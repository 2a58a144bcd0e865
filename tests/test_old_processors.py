"""Older processors run the libraries, and embed a face as this one does."""

import os
import pickle
import platform
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement

from tests.engines import embedder, face, models

ROOT = Path(__file__).parents[1]

FIND_A_FACE = """
import sys
from pathlib import Path

import pillow_heif

from model.engines import load_engine
from model.analysis import Analyser
from tests.faces import encode, photo

pillow_heif.register_heif_opener()
heic = encode(photo(2, 1).resize((112, 128)), "HEIF")
engine = load_engine("deep", models=Path(sys.argv[1]), network=sys.argv[2])
print(len(Analyser(engine).analyse(heic)))
"""

EMBED = """
import pickle
import sys
from pathlib import Path

from model.calibration.prior import Prior
from model.engines import EngineConfig
from model.options import CPU

config = EngineConfig("deep", Path(sys.argv[1]), sys.argv[2], CPU)
embed = config.spec(Prior.load(config.prior_path).ranges).views[0].extract
print(*embed(pickle.load(sys.stdin.buffer)).ravel())
"""


def emulate(processor, program, network, given=b""):
    """What a Python program prints on that processor."""
    command = ["qemu-x86_64", "-cpu", processor, sys.executable, "-X", "faulthandler"]
    command += ["-c", program, models(network), network]
    # OpenBLAS must choose its code for the emulated processor, not be told of the real one.
    env = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    done = subprocess.run(command, cwd=ROOT, env=env, input=given, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_an_install_without_the_pins_gets_a_numpy_that_runs_there():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    [numpy] = (each for each in map(Requirement, project["dependencies"]) if each.name == "numpy")
    assert list(numpy.specifier.filter(["2.3.5", "2.4.0", "2.6.0"])) == ["2.3.5"]


if platform.machine() == "x86_64":  # elsewhere, the installed libraries are not x86 code
    needs_qemu = pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")

    @needs_qemu
    @pytest.mark.parametrize("network", ["sface", "mobilefacenet"])
    def test_a_face_is_found_and_embedded_with_nothing_beyond_sse3(network):
        assert emulate("kvm64", FIND_A_FACE, network) == "1\n"

    @needs_qemu
    @pytest.mark.parametrize("network", ["sface", "mobilefacenet"])
    def test_a_processor_without_vnni_gives_the_same_embedding(network):
        # Its 16-bit sums would overflow if the weights were too large.
        crop = face("deep", 2, 1).crop
        there = np.array(emulate("Haswell", EMBED, network, pickle.dumps(crop)).split(), float)
        here = embedder(network)(crop).ravel()
        np.testing.assert_allclose(there, here, atol=1e-4)
