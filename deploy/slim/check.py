"""Fails the image's build if facecca needs something that was removed from the image.

Only the modules that this loads get bytecode. Any other still works, but is compiled at each start.
"""

import ast
import ctypes
import importlib
import io
import os
import sysconfig
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image

from app.evaluation.tally import share
from model.calibration.cohort import Cohort
from model.detection.haar import HaarCascade
from model.engines import EngineConfig, load_engine
from model.networks.names import shipped_networks
from model.options import CPU

PACKAGES = ("app", "model", "storage")
NEEDS_MATPLOTLIB = "app/evaluation/plots.py"  # the image does not carry that extra


def run_imports(source: Path) -> None:
    """Run the file's imports of libraries, including those that wait inside functions."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            statement = ast.unparse(node)
            if statement.split()[1].partition(".")[0] not in PACKAGES:
                exec(statement, {})


def import_facecca(site_packages: Path) -> None:
    for package in PACKAGES:
        for source in (site_packages / package).rglob("*.py"):
            relative = source.relative_to(site_packages)
            if relative != Path(NEEDS_MATPLOTLIB):
                name = ".".join(relative.with_suffix("").parts)
                importlib.import_module(name.removesuffix(".__init__"))
                run_imports(source)


def load_extensions(site_packages: Path) -> None:
    """Load each compiled module, which fails if it is damaged or lacks a shared library."""
    for pattern in ("*.abi3.so", "*.cpython-*.so"):
        for path in site_packages.rglob(pattern):
            ctypes.CDLL(str(path))


def load_engines(models: Path) -> None:
    """Loading an engine also runs its detector and its views once."""
    for name in ("classic", "paper"):
        load_engine(name, models=models)
    for network in shipped_networks():
        config = EngineConfig("deep", models, network, CPU)
        if (models / config.description.file).exists():
            load_engine("deep", models=models, network=network)


def run_the_rest() -> None:
    """Make the calls that loading an engine does not, since a library may import on first use."""
    HaarCascade("haarcascade_profileface.xml").classifier.detectMultiScale(
        np.zeros((64, 64), np.uint8)
    )
    Cohort.fit(np.random.default_rng(0).normal(size=(400, 128)))
    share([True, False])
    "localhost".encode("idna")  # as a socket does, in every health check
    pillow_heif.register_heif_opener()
    for format in ("AVIF", "HEIF", "JPEG", "PNG", "WEBP"):
        Image.new("RGB", (64, 64)).save(file := io.BytesIO(), format)
        Image.open(file).load()


if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads this on import
    site_packages = Path(sysconfig.get_path("purelib"))
    import_facecca(site_packages)
    load_extensions(site_packages)
    load_engines(Path(os.environ["FACECCA_MODELS"]))
    run_the_rest()
