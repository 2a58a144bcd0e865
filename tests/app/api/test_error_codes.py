"""The source, the OpenAPI document and the manual agree on the error codes."""

import ast
import re
from pathlib import Path

from app.api.errors import EXPECTED, ApiError
from app.service.errors import ServiceError
from app.service.results import Rejected
from model.errors import UnusablePhoto
from model.views.liveness import ADVICE
from model.views.quality import NOT_A_FACE

ROOT = Path(__file__).parents[3]
NEVER_SENT = {"folder_in_use", "network_unavailable"}  # these stop a start, before any request
# CompreFace's codes are sent as numbers, and the others are the command line's own.
NOT_NATIVE = "app/compreface", "app/cli", "app/photos", "app/archive"


def descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]


def codes_in_source():
    """Those that a class of error carries, and those given where an error is made."""
    codes = {getattr(kind, "code", None) for base in EXPECTED for kind in descendants(base)}
    codes |= {NOT_A_FACE.flaw_code, NOT_A_FACE._replace(is_face=True).flaw_code}
    codes |= set(ADVICE)
    position = {kind.__name__: 0 for kind in (ServiceError, *descendants(ServiceError))}
    position[UnusablePhoto.__name__] = 0
    position[ApiError.__name__] = 0
    position[Rejected.__name__] = 2
    for path in [*ROOT.glob("app/**/*.py"), *ROOT.glob("model/**/*.py")]:
        if any(path.is_relative_to(ROOT / folder) for folder in NOT_NATIVE):
            continue
        for call in ast.walk(ast.parse(path.read_text())):
            if not isinstance(call, ast.Call):
                continue
            name = ast.unparse(call.func).rpartition(".")[2]
            if name in position and call.args:
                for part in ast.walk(call.args[position[name]]):
                    if isinstance(part, ast.Constant) and isinstance(part.value, str):
                        codes.add(part.value)
    return codes - NEVER_SENT - {None}


def test_the_schema_and_the_manual_list_exactly_the_codes_that_can_be_sent(server):
    schemas = server.http.get("/openapi.json").json()["components"]["schemas"]
    table = (ROOT / "docs/api.md").read_text().partition("| Status | Codes |")[2]
    assert set(schemas["ErrorCode"]["enum"]) == codes_in_source()
    assert set(re.findall(r"`([a-z_]+)`", table.partition("\n\n")[0])) == codes_in_source()
