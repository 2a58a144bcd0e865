"""The wheel is whole, and serves with no checkout in sight."""

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.faces import encode, photo

ROOT = Path(__file__).parents[1]
PACKAGES = ("app", "model", "storage")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "hatchling", "build", "--target=wheel", "--directory", folder]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    [built] = folder.iterdir()
    return built


def test_the_wheel_holds_the_three_packages_whole_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    assert packed == {
        path.relative_to(ROOT).as_posix()
        for path in files
        if path.suffix != ".pyc" and not path.name.startswith(".")
    }
    assert packed >= {
        "app/console/static/index.html",
        "model/calibration/fitted/classic.npz",
        "model/calibration/fitted/paper.npz",
        *(
            f"model/calibration/fitted/{network}/{file}"
            for network in ("sface", "buffalo_s", "mobilefacenet")
            for file in ("network.toml", "prior.npz")
        ),
    }


def test_the_installed_wheel_serves_outside_the_checkout(wheel, tmp_path, monkeypatch, serve):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    home = tmp_path / "venv"
    venv.create(home, symlinks=os.name != "nt")
    python = home / "bin/python"
    install = ["install", "--no-index", "--no-deps", "--no-compile", wheel]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    # This lends our libraries, but not their .pth files, of which the editable install is one.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    path = subprocess.check_output([python, "-c", "import sys; print(*sys.path, sep='\\n')"])
    assert str(ROOT) not in path.decode().splitlines()

    server = serve(command=[home / "bin/facecca", "serve"])
    server.enrol("Ada", encode(photo(1, 1)), encode(photo(1, 3))).raise_for_status()
    assert server.identify(encode(photo(1, 1))).json()["faces"][0]["label"] == "Ada"
    assert "<html" in server.http.get("/").text
    assert server.http.get("/docs").status_code == 200
