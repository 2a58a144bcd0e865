import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "source", ["def test_it(): pytest.skip('why')", "pytest.skip('why', allow_module_level=True)"]
)
def test_a_skip_fails_in_ci_only(tmp_path, source):
    (tmp_path / "test_skips.py").write_text(f"import pytest\n{source}\n")
    (tmp_path / "test_passes.py").write_text("def test_it(): pass\n")
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest"]
    env = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env["PYTHONPATH"] = str(Path(__file__).parents[1])
    plain, ci = (
        subprocess.run(command, cwd=tmp_path, env=env | {"CI": ci}, capture_output=True)
        for ci in ("", "true")
    )
    assert (plain.returncode, ci.returncode != 0) == (0, True)
    assert b"CI must run every test" in ci.stdout
