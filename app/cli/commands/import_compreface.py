"""`facecca import-compreface`."""

from contextlib import closing
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from app.cli.client_options import Create, Detect, Face, Gallery, Key, MinFace, Url
from app.cli.options import Data
from app.cli.terminal import Failure, Json, Status, reporting_failure
from app.photos.folders import Unusable

if TYPE_CHECKING:
    from app.cli.client.remote import Remote

API = "/api/v1/recognition"
PAGE = 1000
KEY_ERRORS = ("10", "20", "26")  # CompreFace's codes: it never answers 401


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
    from app.cli.client.enroller import Enroller, Photo, report
    from app.cli.client.remote import Remote, address

    if dry_run and create:  # a new gallery changes nothing about what would be enrolled
        gallery, create = None, False
    with (
        reporting_failure(as_json),
        closing(Remote(address(source), compreface_key)) as compreface,
    ):
        subjects, examples = _listing(compreface)
        photos = [
            Photo(subject, f"{subject}/{id}", id, partial(_image, compreface, id))
            for id, subject in examples.items()
        ]
        with connect(url, key, data, gallery, create) as remote:
            search = {"face": face, "detect": detect, "min_face": min_face}
            outcome = Enroller(remote, search).run(photos, dry=dry_run)
        report(outcome, [*subjects, *examples.values()], as_json, dry=dry_run)


def _listing(compreface: "Remote") -> tuple[list[str], dict[str, str]]:
    """Every subject, with or without examples, and each example's subject by its id."""
    from app.cli.client.remote import Refused

    examples: dict[str, str] = {}
    try:
        subjects = compreface.json("GET", f"{API}/subjects")["subjects"]
        for number in count():
            # Unsorted, its database may order each page differently, and so skip examples.
            options = {"page": number, "size": PAGE, "sort": "id"}
            page = compreface.json("GET", f"{API}/faces", options=options)
            examples |= {each["image_id"]: each["subject"] for each in page["faces"]}
            if number + 1 >= page["total_pages"]:
                break
        if len(examples) != page["total_elements"]:
            message = "CompreFace's examples changed while they were listed. Run the command again."
            raise Failure("source_changed", message, Status.UNAVAILABLE)
    except Refused as refusal:
        status = Status.DENIED if refusal.code in KEY_ERRORS else refusal.status
        raise Failure("source_refused", f"CompreFace refused: {refusal}", status) from None
    except (KeyError, TypeError):
        raise Failure("bad_answer", "That address does not answer as CompreFace does.") from None
    return subjects, examples


def _image(compreface: "Remote", id: str) -> bytes:
    from app.cli.client.remote import Refused

    try:
        image = compreface.send("GET", f"{API}/faces/{quote(id, safe='')}/img").content
    except Refused as refusal:
        if refusal.status is not Status.FAILED:
            raise
        raise Unusable("no_image", f"CompreFace did not give the photo: {refusal}") from None
    if not image:
        raise Unusable("no_image", "CompreFace kept no photo of this example.")
    return image
