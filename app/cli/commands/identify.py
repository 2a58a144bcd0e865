"""`facecca identify`."""

import sys
from collections.abc import Iterator
from contextlib import closing, nullcontext
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.atomic_write import atomic_write
from app.cli.failure import ExitStatus, Failure, reporting_failure, stopping_on_signals
from app.cli.options import (
    AnyAngle,
    Data,
    Detect,
    Face,
    Gallery,
    Json,
    Key,
    Liveness,
    MinFace,
    Rate,
    Url,
)
from app.photos.face_table import FaceTable
from app.photos.folders import DRAWN_SUFFIX, PHOTO_SUFFIXES, Pile
from app.terminal import counted, progress, say, say_json


def identify(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="PHOTO|FOLDER",
            exists=True,
            help="The photos, or folders of photos, to identify.",
        ),
    ],
    draw: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Save a copy of each photo here, with the names drawn on.",
        ),
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", dir_okay=False, help="Write a CSV file with a row for each face."
        ),
    ] = None,
    person: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Report only this person. May be repeated."),
    ] = None,
    fresh: Annotated[
        bool,
        typer.Option(
            "--fresh",
            help="Send every photo again. Otherwise the answers of an earlier run that used --csv, "
            "or was stopped, are reused for unchanged photos.",
        ),
    ] = False,
    top: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=1,
            max=100,
            help="How many of the closest people --json lists for each face.",
        ),
    ] = 3,
    false_match_rate: Rate = None,
    face: Face = None,
    detect: Detect = True,
    min_face: MinFace = None,
    any_angle: AnyAngle = False,
    liveness: Liveness = False,
    gallery: Gallery = None,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Say who is in each photo."""
    from app.cli.client.answers import Answers
    from app.cli.client.connection import connect
    from app.cli.client.identifier import enrolled_label, identify_photo
    from app.cli.client.remote import PARALLEL_REQUESTS
    from app.parallel import in_parallel

    options = {
        "face": face,
        "detect": detect,
        "min_face": min_face,
        "any_angle": any_angle,
        "liveness": liveness,
        "top": top,
        "false_match_rate": false_match_rate,
    }
    reports: list[dict[str, Any]] = []
    with reporting_failure(as_json, {"photos": reports}), stopping_on_signals():
        if csv and csv.suffix.lower() in PHOTO_SUFFIXES:
            raise Failure("file_error", f"--csv takes the file to write, and {csv} is a photo.")
        photos = list(_with_copies(_photos(sources), draw))
        with (
            connect(url, key, data, gallery) as remote,
            progress("Identifying", len(photos), shown=len(photos) > 1) as bar,
            closing(FaceTable(csv)) if csv else nullcontext() as table,
        ):
            wanted = {enrolled_label(remote, label) for label in person or ()}
            answers = Answers(remote, options, sources)
            if fresh:
                answers.forget()
            answers.resume([file for file, _ in photos])
            results = in_parallel(
                lambda each: identify_photo(answers, wanted, *each), photos, PARALLEL_REQUESTS
            )
            for report, positions, drawing in bar.track(results):
                if drawing:  # saved here, since `atomic_write` needs the main thread
                    report["copy"].parent.mkdir(parents=True, exist_ok=True)
                    with atomic_write(report["copy"].resolve(), mode=0o666, durable=False) as copy:
                        copy.write(drawing)
                if table and (positions or not wanted):
                    indices = (_index(position, face) for position in positions)
                    faces = dict(zip(indices, report.get("faces", ()), strict=True))
                    table.add(report["photo"], faces, report.get("code", "no_face"))
                if positions or not wanted or "code" in report:
                    reports.append(report)
                    if not as_json and (not table or "code" in report):
                        _print_answer(report)
            if table:
                table.finish()
            else:
                # Answers hold names, so they are kept only for --csv, which is often run again.
                answers.forget()
    if answers.reused:
        say(f"Kept {counted(answers.reused, 'answer')} from an earlier run.", stderr=True)
    labels = [each["label"] for report in reports for each in report.get("faces", ())]
    for label in sorted(wanted.difference(labels)):
        say(f"No photo shows {label}.", stderr=True)
    if as_json:
        say_json({"photos": reports})
    elif csv:
        named = f"{counted(len(labels), 'face')}, {sum(map(bool, labels)):,} named"
        say(f"{csv}: {named}, from {counted(len(photos), 'photo')}.")
    if failed := sum("code" in report for report in reports):
        raise typer.Exit(ExitStatus.FAILED if failed == len(photos) else ExitStatus.INCOMPLETE)


def _photos(sources: list[Path]) -> list[tuple[Path, Path]]:
    """List each photo with its name inside its source, and say what is passed over."""
    found, everything = [], Pile()
    for source in sources:
        if source.is_dir():
            pile = Pile.of(source)
            found += [(file, file.relative_to(source)) for file in pile.photos]
            everything.passed_over += pile.passed_over
        else:
            found.append((source, Path(source.name)))
    if everything.remark:
        say(everything.remark, stderr=True)
    if not found:
        raise Failure("no_photos", f"There are no photos in {', '.join(map(str, sources))}.")
    return found


def _with_copies(
    found: list[tuple[Path, Path]], draw: Path | None
) -> Iterator[tuple[Path, Path | None]]:
    """Yield each photo, and a path for its copy that is neither another's nor an original's."""
    if not draw:
        yield from ((file, None) for file, _ in found)
        return
    # Paths are compared in lower case, since macOS and Windows ignore case.
    taken = {str(file.resolve()).lower() for file, _ in found}
    for file, name in found:
        stems = (name.stem if number == 1 else f"{name.stem}-{number}" for number in count(1))
        copies = (draw / name.with_name(stem + DRAWN_SUFFIX) for stem in stems)
        copy = next(each for each in copies if str(each.resolve()).lower() not in taken)
        taken.add(str(copy.resolve()).lower())
        yield file, copy


def _index(position: int, choice: str | None) -> int | None:
    """Return a face's index in its photo, or None for --face center, which does not tell it."""
    if choice == "center":
        return None
    return int(choice) if choice and choice.isdigit() else position


def _print_answer(answer: dict[str, Any]) -> None:
    photo = answer["photo"]
    if "code" in answer:
        say(f"{photo}: {answer['message']}", stderr=True)
    elif not answer["faces"]:
        say(f"{photo}: no face")
    for face in answer.get("faces", ()):
        who = face["label"] or f"nobody ({face['reason'].replace('_', ' ')})"
        box = "{x_min},{y_min}-{x_max},{y_max}".format(**face["box"])
        say(f"{photo}: {who}, score {face['score']:.2f}, at {box}")
    sys.stdout.flush()
