"""The image's build runs deploy/slim/check.py, so a rename that it misses would break the build."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_check_passes_when_nothing_is_removed(tmp_path):
    script = f"""
from pathlib import Path
from deploy.slim import check
check.import_facecca(Path.cwd())
check.load_engines(Path({str(tmp_path)!r}))
check.run_the_rest()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
