"""`facecca evaluate`."""

from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from app.cli.failure import Failure, reporting_failure, with_advice
from app.cli.local_engine import local_engine
from app.cli.options import (
    Detect,
    EngineOption,
    Face,
    Json,
    MinFace,
    Models,
    NetworkOption,
    Rate,
    load_settings,
)
from app.photos.folders import LeftOut, people_in, photos_in
from app.terminal import progress, say, say_json


def evaluate(
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True,
            file_okay=False,
            help="A folder with a sub-folder for each person, or one that holds known/PERSON/ and "
            "strangers/.",
        ),
    ],
    k: Annotated[
        int,
        typer.Option(
            "--enroll",
            "-k",
            metavar="N",
            min=1,
            help="How many photos of each person to enrol. The rest are tested.",
        ),
    ] = 3,
    strangers: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Photos of other people, to count how often a stranger is named. Without any, the "
            "known people take turns as strangers.",
        ),
    ] = None,
    plots: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="Save plots of the error rates in this folder."
        ),
    ] = None,
    engine: EngineOption = None,
    network: NetworkOption = None,
    models: Models = None,
    false_match_rate: Rate = None,
    face: Face = None,
    detect: Detect = True,
    min_face: MinFace = None,
    as_json: Json = False,
) -> None:
    """Measure the error rates on your own photos. This needs no server and stores nothing."""
    from app.evaluation.experiment import Experiment
    from app.evaluation.figures import figures_of
    from app.evaluation.report import print_report
    from app.resources import usable_cores
    from model.analysis import Analyser
    from model.options import DetectOptions, parse_face_choice

    with reporting_failure(as_json):
        settings = load_settings(engine=engine, network=network, models=models, min_face=min_face)
        if plots and not find_spec("matplotlib"):
            raise Failure(
                "no_matplotlib", "Plots need matplotlib: install facecca's `plots` extra."
            )
        people, others, misplaced = _find_photos(folder, strangers)
        if plots:
            plots.mkdir(parents=True, exist_ok=True)
        loaded = local_engine(settings)
        analyser = Analyser(loaded, settings.picture_limits)
        search = DetectOptions(detect, settings.min_face, parse_face_choice(face))
        rate = settings.false_match_rate if false_match_rate is None else false_match_rate
        threads = settings.threads or usable_cores()
        with progress("Evaluating", sum(map(len, people.values())) + len(others)) as bar:
            result = Experiment(analyser, search, rate, threads, bar.advance).run(people, others, k)

        left_out = [
            LeftOut(photo, code, with_advice(code, why)) for photo, code, why in result.left_out
        ]
        if not (result.recogniser.people and result.known):
            first = f" {left_out[0].photo}: {left_out[0].message}"
            raise Failure("no_usable_image", f"Too few photos are usable.{first}")
        why = "It is not directly in a person's sub-folder."
        left_out += [LeftOut(photo, "no_label", why) for photo in misplaced]
        figures, files = figures_of(result), []
        if plots:
            from app.evaluation.plots import save_plots

            files = save_plots(result, figures, plots)
    if as_json:
        unused = [each._asdict() for each in left_out]
        say_json(asdict(figures) | {"network": loaded.network, "left_out": unused, "plots": files})
    else:
        print_report(figures, loaded.network, left_out)
        say()
        say(f"Plots: {', '.join(map(str, files))}" if files else "For plots, pass --plots DIR.")


def _find_photos(
    folder: Path, strangers: Path | None
) -> tuple[dict[str, list[Path]], list[Path], list[Path]]:
    """Return each person's photos, the strangers' photos, and the photos that are neither."""
    if strangers and not photos_in(strangers):
        raise Failure("no_photos", f"There are no photos in {strangers}.")
    if not strangers and (folder / "strangers").is_dir():
        strangers = folder / "strangers"
    if (folder / "known").is_dir() and people_in(folder / "known"):
        folder /= "known"
    others = photos_in(strangers) if strangers else []
    people = {
        name: photos
        for name, photos in people_in(folder).items()
        if not (strangers and strangers.samefile(folder / name))
    }
    if not any(len(photos) > 1 for photos in people.values()):
        message = f"{folder} needs a sub-folder for each person, and two photos of someone."
        raise Failure("no_photos", message)
    used = {photo.resolve() for photos in (others, *people.values()) for photo in photos}
    return people, others, [photo for photo in photos_in(folder) if photo.resolve() not in used]
