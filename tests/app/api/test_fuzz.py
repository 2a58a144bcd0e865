import subprocess
import sys
from pathlib import Path

from tests.faces import encode, photo


def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(serve, tmp_path):
    server = serve(engine="paper")
    server.enrol("Ada", encode(photo(1, 1)))
    options = (
        "--checks not_a_server_error,response_schema_conformance,content_type_conformance "
        "--phases examples,coverage,fuzzing --max-examples 10 --seed 1 --generation-database none"
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    command += ["--header", f"x-api-key: {server.key}", *options.split()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-5000:]
    assert '"route": "/restore"' in server.log
    assert '"status": 5' not in server.log
