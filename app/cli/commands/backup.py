"""`facecca backup` and `facecca restore`."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Annotated

import typer

from app.cli.atomic_write import atomic_write
from app.cli.failure import ExitStatus, Failure, reporting_failure, with_advice
from app.cli.options import Create, Data, Gallery, Json, Key, Url
from app.terminal import counted, progress, say, say_json
from storage.errors import StorageError

CHUNK_BYTES = 1 << 20


def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The zip archive to write.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the file if it is there.")
    ] = False,
    gallery: Gallery = None,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Save a gallery as a zip file. It is not encrypted, but other users cannot open it."""
    from app.cli.client.connection import connect

    with reporting_failure(as_json):
        if file.exists() and not file.is_file():
            raise Failure("file_error", f"{file} is not an ordinary file.")
        if file.exists() and not overwrite:
            raise Failure("file_exists", f"{file} is there already. To replace it: --overwrite.")
        with (
            connect(url, key, data, gallery) as remote,
            atomic_write(file.resolve()) as archive,
            progress("Backing up", in_bytes=True) as bar,
        ):

            def save(chunks: Iterable[bytes]) -> None:
                for chunk in chunks:
                    bar.advance(archive.write(chunk))

            remote.send("GET", "/backup", download=save)
            size, (people, damage) = archive.tell(), _contents(archive)
    if as_json:
        say_json({"file": file, "bytes": size, "people": people, "damage": damage})
    else:
        say(f"Saved {counted(people, 'person', 'people')} in {file} ({size / 2**20:.1f} MB).")
    for problem in damage:
        say(f"facecca: {problem}", stderr=True)
    if damage:
        say("Stop the server and run `facecca check` to list all the damage.", stderr=True)
        raise typer.Exit(ExitStatus.INCOMPLETE)


def restore(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="The zip archive to load.")
    ],
    replace: Annotated[
        bool,
        typer.Option(
            "--replace",
            help="Replace everyone in the gallery. People erased since the backup come back.",
        ),
    ] = False,
    gallery: Gallery = None,
    create: Create = False,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Load a backup into an empty gallery."""
    from app.cli.client.connection import connect

    with reporting_failure(as_json):
        if not zipfile.is_zipfile(file):
            raise Failure("bad_archive", f"{file} is not a whole zip file. Nothing was restored.")
        size = file.stat().st_size
        with (
            connect(url, key, data, gallery, create) as remote,
            file.open("rb") as archive,
            progress("Restoring", size, in_bytes=True) as bar,
        ):

            def chunks() -> Iterator[bytes]:
                bar.advance(-archive.tell())  # a retry starts again, and so does the bar
                archive.seek(0)
                while chunk := archive.read(CHUNK_BYTES):
                    yield chunk
                    bar.advance(len(chunk))

            # The server also refuses a gallery that has people, but only after the whole upload.
            present = remote.json("GET", "/people", options={"limit": 0})["total"]
            if present and not replace:
                problem = f"The gallery holds {counted(present, 'person', 'people')}."
                raise Failure("gallery_not_empty", with_advice("gallery_not_empty", problem))
            model = remote.json(
                "POST",
                "/restore",
                options={"replace": replace},
                upload=chunks,
                headers={"content-length": str(size), "content-type": "application/zip"},
                timeout=None,  # every face of another engine's backup is analysed again
            )
    if as_json:
        say_json(model)
    else:
        people = counted(model["people"], "person", "people")
        say(f"Restored {people} with {counted(model['faces'], 'face')}.")


def _contents(archive: IO[bytes]) -> tuple[int, list[str]]:
    """Count the people and list the damage. Both come last, so a cut-off archive fails here."""
    from storage.archive import ArchiveReader

    try:
        reader = ArchiveReader(archive)
        return len(reader.people()), reader.damage()
    except StorageError as error:
        raise Failure("bad_archive", f"{error} Nothing was saved.") from None
