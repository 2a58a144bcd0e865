"""The README's commands work, and the manual's links lead somewhere."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.faces import photo
from tests.server import environment

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_readmes_commands_lead_to_a_first_identification(serve, tmp_path):
    start, use = re.findall(r"```sh\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[:2]
    for name, number in {"ada1.jpg": 1, "ada2.jpg": 2, "photo.jpg": 3}.items():
        photo(3, number).save(tmp_path / name)
    (tmp_path / ".venv").symlink_to(ROOT / ".venv")

    # Other tests are using .venv, so make must not reinstall it. ARGS would be `make test`'s.
    make = [*start.split(), "-C", ROOT, "--assume-old=.venv/run.stamp", "ARGS="]
    server = serve(command=make, engine=None, api_key=None)
    try:
        script = use.replace("8000", str(server.port)).replace("\n", "; echo\n")
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=tmp_path,
            env=environment(data=server.data),
            capture_output=True,
            check=True,
        )
    finally:
        server.stop()  # make passes this signal on, as it could not a kill
    assert [face["label"] for face in json.loads(done.stdout.splitlines()[-1])["faces"]] == ["Ada"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
