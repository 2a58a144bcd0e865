"""Identifies one photo for `facecca identify`, and keeps and draws the faces asked for."""

from pathlib import Path
from typing import Any, NamedTuple

from app.cli.client.answers import Answers
from app.cli.client.people import person_path
from app.cli.client.remote import Refused, Remote
from app.cli.failure import Failure
from app.photos.folders import read_photo
from model.errors import ModelError


class Identified(NamedTuple):
    report: dict[str, Any]
    """What --json says of the photo."""
    positions: list[int]
    """Where each of its faces was in the server's answer."""
    drawing: bytes | None = None


def enrolled_label(remote: Remote, label: str) -> str:
    """Return a label as the server spells it, or as it is if the key may not look people up."""
    if not label.strip():
        raise Failure("bad_label", "--person needs a label.")
    try:
        return str(remote.json("GET", person_path(label))["label"])
    except Refused as refusal:
        if refusal.http_status == 403:
            return label
        if refusal.code == "person_not_found":
            message = f"Nobody has the label {label}. `facecca people` lists the labels."
            raise Failure(refusal.code, message) from None
        raise


def identify_photo(answers: Answers, wanted: set[str], file: Path, copy: Path | None) -> Identified:
    """Identify one photo, and draw it if `copy` is given. An empty `wanted` keeps every face."""
    try:
        found = answers.identify(file)["faces"]
        positions = [n for n, face in enumerate(found) if not wanted or face["label"] in wanted]
        faces = [found[position] for position in positions]
        if copy and (faces or not wanted):
            from app.photos.drawing import draw_faces  # OpenCV is slow to import

            drawing = draw_faces(read_photo(file), faces)
            return Identified({"photo": file, "faces": faces, "copy": copy}, positions, drawing)
    except (ModelError, Refused) as error:
        if isinstance(error, Refused) and not error.blames_photo:
            raise
        return Identified({"photo": file, "code": error.code, "message": str(error)}, [])
    return Identified({"photo": file, "faces": faces}, positions)
