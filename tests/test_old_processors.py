"""The libraries run on kvm64, a common virtual processor with nothing beyond SSE3."""

import os
import platform
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.engines import models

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


def test_an_install_without_the_pins_gets_a_numpy_that_runs_there():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    [numpy] = (each for each in map(Requirement, project["dependencies"]) if each.name == "numpy")
    assert list(numpy.specifier.filter(["2.3.5", "2.4.0", "2.6.0"])) == ["2.3.5"]


if platform.machine() == "x86_64":  # elsewhere, the installed libraries are not x86 code

    @pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs the qemu-user package")
    @pytest.mark.parametrize("network", ["sface", "mobilefacenet"])  # in floats, and in integers
    def test_a_face_is_found_and_embedded_on_kvm64(network):
        emulator = ["qemu-x86_64", "-cpu", "kvm64"]
        command = [*emulator, sys.executable, "-X", "faulthandler", "-c", FIND_A_FACE]
        command += [models(network), network]
        # OpenBLAS must choose its code for the emulated processor, not be told of the real one.
        env = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
        done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, "1\n"), done.stderr
