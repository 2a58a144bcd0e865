import re
from pathlib import Path

import typer
import yaml

from app.cli.main import cli

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy/camera"


def test_the_example_gives_the_watcher_only_variables_that_it_reads():
    # The base loader passes over Compose's own tags, such as !override.
    example = yaml.load((FOLDER / "docker-compose.yml").read_text(), yaml.BaseLoader)
    watcher = example["services"]["watch"]
    command = typer.main.get_command(cli).commands[watcher["command"][1]]
    in_manual = re.findall(r"^(FACECCA_\w+)=", (ROOT / "docs/cameras.md").read_text(), re.MULTILINE)
    assert "FACECCA_SOURCE" in in_manual
    assert {*in_manual, *watcher["environment"]} <= {option.envvar for option in command.params}
    extended = yaml.safe_load((FOLDER / watcher["extends"]["file"]).read_text())
    assert watcher["extends"]["service"] in extended["services"]
    assert example["name"] == extended["name"]
