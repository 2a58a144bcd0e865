"""`facecca import-compreface`."""

from contextlib import closing
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from app.cli.failure import ExitStatus, Failure, reporting_failure
from app.cli.options import Create, Data, Detect, Face, Gallery, Json, Key, MinFace, Url
from model.errors import UnusablePhoto

if TYPE_CHECKING:
    from app.cli.client.remote import Remote

API = "/api/v1/recognition"
PAGE_SIZE = 1000
KEY_ERROR_CODES = ("10", "20", "26")  # CompreFace's codes: it never answers 401


def import_compreface(
    source: Annotated[str, typer.Argument(metavar="URL", help="CompreFace's address.")],
    compreface_key: Annotated[
        str,
        typer.Option(
            envvar="COMPREFACE_API_KEY", metavar="KEY", help="The key of its recognition service."
        ),
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Look for each photo's face, and change nothing.")
    ] = False,
    face: Face = None,
    detect: Detect = True,
    min_face: MinFace = None,
    gallery: Gallery = None,
    create: Create = False,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Copy the people of a CompreFace service."""
    from app.cli.client.connection import connect
    from app.cli.client.enroller import Enroller, PhotoToEnrol
    from app.cli.client.remote import Remote, address

    if dry_run and create:  # a new gallery changes nothing about what would be enrolled
        gallery, create = None, False
    with (
        reporting_failure(as_json),
        closing(Remote(address(source), compreface_key)) as compreface,
    ):
        subjects, examples = _listing(compreface)
        photos = [
            PhotoToEnrol(subject, f"{subject}/{id}", id, partial(_image, compreface, id))
            for id, subject in examples.items()
        ]
        with connect(url, key, data, gallery, create) as remote:
            outcomes = Enroller(remote, face, detect, min_face).run(photos, dry=dry_run)
        outcomes.report([*subjects, *examples.values()], as_json, dry=dry_run)


def _listing(compreface: "Remote") -> tuple[list[str], dict[str, str]]:
    """List every subject, with or without examples, and each example's subject by its id."""
    from app.cli.client.remote import Refused

    examples: dict[str, str] = {}
    try:
        subjects = compreface.json("GET", f"{API}/subjects")["subjects"]
        for number in count():
            # Unsorted, its database may order each page differently, and so skip examples.
            options = {"page": number, "size": PAGE_SIZE, "sort": "id"}
            page = compreface.json("GET", f"{API}/faces", options=options)
            examples |= {each["image_id"]: each["subject"] for each in page["faces"]}
            if number + 1 >= page["total_pages"]:
                break
        if len(examples) != page["total_elements"]:
            message = "CompreFace's examples changed while they were listed. Run the command again."
            raise Failure("source_changed", message, ExitStatus.UNAVAILABLE)
    except Refused as refusal:
        status = ExitStatus.DENIED if refusal.code in KEY_ERROR_CODES else refusal.status
        raise Failure("source_refused", f"CompreFace refused: {refusal}", status) from None
    except (KeyError, TypeError):
        raise Failure("bad_answer", "That address does not answer as CompreFace does.") from None
    return subjects, examples


def _image(compreface: "Remote", id: str) -> bytes:
    from app.cli.client.remote import Refused

    try:
        image = compreface.send("GET", f"{API}/faces/{quote(id, safe='')}/img").content
    except Refused as refusal:
        if refusal.status is not ExitStatus.FAILED:
            raise
        raise UnusablePhoto("no_image", f"CompreFace did not give the photo: {refusal}") from None
    if not image:
        raise UnusablePhoto("no_image", "CompreFace kept no photo of this example.")
    return image
