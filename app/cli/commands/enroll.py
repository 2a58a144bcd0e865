"""`facecca enroll`."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from app.cli.failure import Failure, reporting_failure
from app.cli.options import Create, Data, Detect, Face, Gallery, Json, Key, Liveness, MinFace, Url
from app.photos.folders import PHOTO_SUFFIXES, people_in, photos_in, read_photo
from app.photos.sheets import UnclearSheet, read_photo_list

MISPLACED_MESSAGE = "It is not directly in a person's sub-folder. Move it there, or pass --label."


def enroll(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="FOLDER|CSV...",
            exists=True,
            help="A folder with a sub-folder for each person, or a CSV of path and label.",
        ),
    ],
    label: Annotated[
        str | None, typer.Option(help="Take photos or folders of this one person instead.")
    ] = None,
    face: Face = None,
    detect: Detect = True,
    min_face: MinFace = None,
    liveness: Liveness = False,
    gallery: Gallery = None,
    create: Create = False,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Enrol photos. Run again, it carries on where it stopped."""
    from app.cli.client.connection import connect
    from app.cli.client.enroller import Enroller, PhotoToEnrol

    with reporting_failure(as_json):
        found = [each for source in sources for each in _labelled(source, label)]
        if not found:
            raise Failure("no_photos", f"There are no photos in {', '.join(map(str, sources))}.")
        photos = [
            PhotoToEnrol(person, str(file), _identity(file), partial(read_photo, file))
            for file, person in found
            if person is not None
        ]
        with connect(url, key, data, gallery, create) as remote:
            outcomes = Enroller(remote, face, detect, min_face, liveness).run(photos)
        for file, person in found:
            if person is None:
                outcomes.reject(str(file), None, "no_label", MISPLACED_MESSAGE)
        outcomes.report((photo.label for photo in photos), as_json)


def _labelled(source: Path, label: str | None) -> Iterator[tuple[Path, str | None]]:
    """Yield each photo of a source with its label, which is None for a misplaced photo."""
    if label is not None:
        yield from ((file, label) for file in (photos_in(source) if source.is_dir() else [source]))
    elif source.is_dir():
        owners = {file: name for name, files in people_in(source).items() for file in files}
        yield from ((file, owners.get(file)) for file in photos_in(source))
    elif source.suffix.lower() in PHOTO_SUFFIXES:
        raise Failure("no_label", f"{source} is a photo. Say whose it is with --label.")
    else:
        try:
            yield from read_photo_list(source)
        except UnclearSheet as error:
            raise Failure("bad_csv", f"{source}: {error}") from None


def _identity(file: Path) -> str:
    with suppress(OSError):  # which reading the file will report
        facts = file.stat()
        return f"{file.absolute()} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
    return ""
