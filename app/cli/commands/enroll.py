"""`facecca enroll`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.failure import ExitStatus, reporting_failure, stopping_on_signals
from app.cli.options import (
    AnyAngle,
    Create,
    Data,
    Detect,
    DryRun,
    Face,
    Gallery,
    IncludeErased,
    Json,
    Key,
    Liveness,
    MinFace,
    Url,
)
from app.terminal import counted, say, say_json

if TYPE_CHECKING:
    from app.cli.client.updater import Erasures, Updater

MISPLACED_MESSAGE = "It is not directly in a person's sub-folder. Move it there, or pass --label."


def enroll(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="FOLDER|SHEET",
            exists=True,
            help="A folder with a sub-folder for each person, or a CSV or .xlsx spreadsheet with a "
            "row for each photo. With --label, any photos or folders.",
        ),
    ],
    label: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Enrol all the photos as one person, with this name."),
    ] = None,
    label_column: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The heading of the column that says who each person is, such as a name or ID.",
        ),
    ] = None,
    photo_column: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The heading of the column that holds the photos' paths."
        ),
    ] = None,
    ignore_column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A column not to store. All others are kept as metadata. May be repeated.",
        ),
    ] = None,
    worksheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which worksheet of an .xlsx file to read.")
    ] = None,
    sync: Annotated[
        bool,
        typer.Option(
            "--sync",
            help="After enrolling, erase every person and face that is not in these folders or "
            "sheets. It lists them and asks first.",
        ),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Let --sync erase without asking.")] = False,
    dry_run: DryRun = False,
    include_erased: IncludeErased = False,
    face: Face = None,
    detect: Detect = True,
    min_face: MinFace = None,
    any_angle: AnyAngle = False,
    liveness: Liveness = False,
    gallery: Gallery = None,
    create: Create = False,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Enrol photos. A second run sends only what is new or has changed."""
    from app.cli.client.connection import connect
    from app.cli.client.enroller import Enroller
    from app.cli.client.sources import read_sources
    from app.cli.client.updater import Erasures, Updater
    from app.photos.sheets.layout import SheetOptions

    if sync and label is not None:
        raise typer.BadParameter("--sync needs a sheet or folder of everyone, so omit --label.")
    options = SheetOptions(label_column, photo_column, ignore_column or (), worksheet)
    search = {"face": face, "detect": detect, "min_face": min_face}
    search |= {"any_angle": any_angle, "liveness": liveness}
    with reporting_failure(as_json), stopping_on_signals():
        listing = read_sources(sources, label, options)
        with connect(url, key, data, gallery, create and not dry_run) as remote:
            enroller = Enroller(remote, search, dry=dry_run, create=create)
            outcomes = enroller.run(listing.photos, include_erased=include_erased)
            for file in listing.misplaced:
                outcomes.reject(str(file), None, "no_label", MISPLACED_MESSAGE)
            updater = Updater(remote, enroller.history, listing, outcomes, dry_run)
            updated, replaced = updater.update_metadata(), updater.replace_faces()
            if not as_json:
                _show_changes(updated, replaced, listing.unnamed_rows, dry_run)
                outcomes.show(listing.people, dry=dry_run)
            unlisted = updater.unlisted() if sync else Erasures()
            synced = True
            if unlisted:
                obstacle = listing.why_incomplete if outcomes.accepted else "no photo was usable"
                synced = _sync(updater, unlisted, obstacle, yes=yes, dry=dry_run, as_json=as_json)
        if as_json:
            changes = {
                "updated": updated,
                "replaced": replaced,
                "unnamed_rows": listing.unnamed_rows,
                "unlisted": vars(unlisted) | {"erased": bool(unlisted) and synced and not dry_run},
            }
            say_json(outcomes.as_json(listing.people, dry=dry_run) | changes)
        outcomes.exit_unless_complete(listing.people)
        if not synced:
            raise typer.Exit(ExitStatus.INCOMPLETE)


def _show_changes(
    updated: list[str], replaced: dict[str, list[str]], unnamed_rows: int, dry: bool
) -> None:
    for label in replaced:
        say(f"{'Would replace' if dry else 'Replaced'} the earlier photo of {label}.")
    if updated:
        people = counted(len(updated), "person", "people")
        say(f"{'Would update' if dry else 'Updated'} the metadata of {people}.")
    if unnamed_rows:
        say(f"Passed over {counted(unnamed_rows, 'row')} with no name.")


def _sync(
    updater: "Updater",
    unlisted: "Erasures",
    obstacle: str | None,
    *,
    yes: bool,
    dry: bool,
    as_json: bool,
) -> bool:
    """Show what is not listed, and erase it if the user agrees. Return False if it stays."""
    tell = partial(say, stderr=as_json)
    if obstacle:
        tell(f"--sync erases nothing, because {obstacle}.")
        return False
    for label in unlisted.people:
        tell(f"To erase: {label}")
    for label, faces in unlisted.faces.items():
        tell(f"To erase: {counted(len(faces), 'other face')} of {label}")
    people = counted(len(unlisted.people), "person", "people")
    total = f"{people} and {counted(sum(map(len, unlisted.faces.values())), 'other face')}"
    if dry:
        tell(f"Would erase {total}.")
    elif yes or (sys.stdin.isatty() and typer.confirm(f"Erase {total} for good?", err=True)):
        updater.erase(unlisted)
        tell(f"Erased {total}.")
    else:
        tell(f"Left {total} in place. To erase without being asked, pass --yes.")
        return False
    return True
