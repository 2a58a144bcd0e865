"""`facecca import-compreface`."""

from contextlib import closing
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from app.cli.failure import ExitStatus, Failure, reporting_failure, stopping_on_signals
from app.cli.options import (
    Create,
    Data,
    Detect,
    DryRun,
    Face,
    Gallery,
    IncludeErased,
    Json,
    Key,
    MinFace,
    Url,
)
from app.terminal import say_json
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
            envvar="COMPREFACE_API_KEY",
            metavar="KEY",
            help="The API key of the CompreFace recognition service to copy.",
        ),
    ],
    dry_run: DryRun = False,
    include_erased: IncludeErased = False,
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
    from app.cli.client.addresses import server_url
    from app.cli.client.connection import connect
    from app.cli.client.enroller import Enroller
    from app.cli.client.history import PhotoToEnrol
    from app.cli.client.remote import Remote

    with (
        reporting_failure(as_json),
        stopping_on_signals(),
        closing(Remote(server_url(source), compreface_key)) as compreface,
    ):
        subjects, examples = _listing(compreface)
        photos = [
            PhotoToEnrol(subject, f"{subject}/{id}", id, partial(_image, compreface, id))
            for id, subject in examples.items()
        ]
        search = {"face": face, "detect": detect, "min_face": min_face}
        with connect(url, key, data, gallery, create and not dry_run) as remote:
            enroller = Enroller(remote, search, dry=dry_run, create=create)
            outcomes = enroller.run(photos, include_erased=include_erased)
        everyone = [*subjects, *examples.values()]
        if as_json:
            say_json(outcomes.as_json(everyone, dry=dry_run))
        else:
            outcomes.show(everyone, dry=dry_run)
        outcomes.exit_unless_complete(everyone)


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
