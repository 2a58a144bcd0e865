"""`facecca group`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.atomic_write import atomic_write
from app.cli.failure import ExitStatus, Failure, reporting_failure, stopping_on_signals
from app.cli.local_engine import local_engine
from app.cli.options import (
    Detect,
    EngineOption,
    Json,
    MinFace,
    Models,
    NetworkOption,
    load_settings,
)
from app.photos.folders import Pile
from app.terminal import counted, say, say_json

if TYPE_CHECKING:
    from app.archive.face_cache import FaceCache
    from app.archive.groups import Row

SHEET_NAME, CACHE_NAME, LOCK_NAME = "groups.csv", "faces.sqlite", ".lock"


def group(
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True, file_okay=False, help="The folder of photos, with its sub-folders."
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Where to write groups.csv and a picture of each group's faces.",
        ),
    ],
    engine: EngineOption = None,
    network: NetworkOption = None,
    models: Models = None,
    detect: Detect = True,
    min_face: MinFace = None,
    as_json: Json = False,
) -> None:
    """Sort unlabelled photos into people.

    Look at each group's picture, type the names into groups.csv, and give that file to
    `facecca enroll`. This needs no server.
    """
    from app.archive.groups import sort_into_groups
    from app.archive.scan import scan
    from app.resources import usable_cores
    from model.analysis import Analyser
    from model.options import DetectOptions

    with reporting_failure(as_json), stopping_on_signals():
        settings = load_settings(engine=engine, network=network, models=models, min_face=min_face)
        pile = Pile.of(folder.resolve(), without=out)
        if not pile.photos:
            raise Failure("no_photos", f"There are no photos in {folder}. {pile.remark}".strip())
        with _cache_in(out) as cache:
            _refuse_if_edited(out / SHEET_NAME, cache)
            analyser = Analyser(local_engine(settings), settings.picture_limits)
            search = DetectOptions(detect, settings.min_face)
            threads = settings.threads or usable_cores()
            analysed, unreadable = scan(pile.photos, cache, analyser, search, threads)
            for photo, _, message in unreadable:
                say(f"{photo}: {message}", stderr=True)
            if len(unreadable) == len(pile.photos):
                raise Failure("no_usable_image", f"No photo in {folder} can be read.")
            rows, too_poor = sort_into_groups(cache, analyser.engine.views[0])
            _save(rows, out, cache)
    summary = {
        "sheet": out / SHEET_NAME,
        "photos": len(pile.photos),
        "analysed": analysed,
        "groups": len({row.label for row in rows} - {""}),
        "grouped": sum(bool(row.label) for row in rows),
        "ungrouped": sum(not row.label for row in rows),
        "too_poor": too_poor,
        "unreadable": [each._asdict() for each in unreadable],
        "passed_over": pile.passed_over,
    }
    if pile.remark:
        say(pile.remark, stderr=True)
    if as_json:
        say_json(summary)
    else:
        _print_summary(summary)
    if unreadable:
        raise typer.Exit(ExitStatus.INCOMPLETE)


@contextmanager
def _cache_in(out: Path) -> Iterator["FaceCache"]:
    """Open the folder's cache, for this run alone."""
    import sqlite3

    from filelock import FileLock, Timeout

    from app.archive.face_cache import FaceCache

    out.mkdir(0o700, parents=True, exist_ok=True)
    file = out / CACHE_NAME
    try:
        with FileLock(out / LOCK_NAME, timeout=0, mode=0o600), closing(FaceCache(file)) as cache:
            yield cache
    except Timeout:
        raise Failure("busy", f"Another `facecca group` is writing to {out}.") from None
    except sqlite3.OperationalError as error:  # such as a full disk
        raise Failure("file_error", f"{file}: {error}.") from None
    except sqlite3.DatabaseError as error:
        raise Failure("file_error", f"{file}: {error}. Delete it to start again.") from None


def _refuse_if_edited(sheet: Path, cache: "FaceCache") -> None:
    if sheet.exists() and not cache.wrote_sheet(sheet.read_bytes()):
        raise Failure(
            "sheet_edited",
            f"{sheet} has been edited, so it is left as it is. To group again, rename it in that "
            "folder. No photo will be analysed twice.",
        )


def _save(rows: "list[Row]", out: Path, cache: "FaceCache") -> None:
    """Replace the results.

    groups.csv is deleted first and written last, so it never lies beside another run's pictures.
    """
    from app.archive.groups import CONTACT_SHEET_NAME, as_csv, contact_sheets

    sheet = out / SHEET_NAME
    _refuse_if_edited(sheet, cache)
    sheet.unlink(missing_ok=True)
    for earlier in out.iterdir():
        if CONTACT_SHEET_NAME.fullmatch(earlier.name):
            earlier.unlink()
    for name, jpeg in contact_sheets(rows, cache):
        with atomic_write(out / name, durable=False) as file:
            file.write(jpeg)
    content = as_csv(rows, out.resolve())
    cache.note_sheet(content)
    _refuse_if_edited(sheet, cache)  # a spreadsheet that had it open may have saved it meanwhile
    with atomic_write(sheet) as file:
        file.write(content)


def _print_summary(summary: dict[str, Any]) -> None:
    say(
        f"{counted(summary['photos'], 'photo')}: {summary['analysed']:,} analysed now, "
        f"{len(summary['unreadable']):,} unreadable."
    )
    say(
        f"{counted(summary['grouped'], 'face')} in {counted(summary['groups'], 'group')}, "
        f"{summary['ungrouped']:,} in no group, {summary['too_poor']:,} too poor to use."
    )
    say(f"Check the contact sheets, name the groups in {summary['sheet']}, then enrol that file.")
