import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.server import facecca

FOLDER = Path(__file__).parents[2] / "deploy/kubernetes"
VALIDATOR = Path(sys.executable).with_name("kubernetes-validate")


def validate(*files):
    return subprocess.run([VALIDATOR, "--strict", *files], capture_output=True, text=True)


def manifest(kind):
    documents = (d for file in FOLDER.iterdir() for d in yaml.safe_load_all(file.read_text()))
    [found] = (document for document in documents if document["kind"] == kind)
    return found


def test_the_validator_accepts_the_manifests_and_would_catch_a_slip(tmp_path):
    done = validate(*FOLDER.iterdir())
    assert done.returncode == 0, done.stdout + done.stderr
    slip = tmp_path / "slip.yaml"
    slip.write_text((FOLDER / "facecca.yaml").read_text().replace("startupProbe", "startProbe"))
    assert validate(slip).returncode != 0


def test_the_probes_ask_for_routes_that_need_no_key(server):
    [container] = manifest("Deployment")["spec"]["template"]["spec"]["containers"]
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert server.client().get(container[probe]["httpGet"]["path"]).status_code == 200


@pytest.mark.parametrize(
    ("setting", "complaint"), [("api_key", "FACECCA_API_KEY"), ("database_url", "database URL")]
)
def test_the_placeholders_of_the_secret_start_no_server(tmp_path, setting, complaint):
    placeholder = manifest("Secret")["stringData"][f"FACECCA_{setting.upper()}"]
    done = facecca("serve", **{"data": tmp_path, "port": 0, "api_key": "k", setting: placeholder})
    assert done.returncode == 1
    assert complaint in done.stderr
