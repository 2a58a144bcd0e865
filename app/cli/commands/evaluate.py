"""`facecca evaluate`."""

from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from app.terminal import counted, progress, say, say_json

if TYPE_CHECKING:
    from app.evaluation.figures import Figures

MAX_LISTED = 10
RATE_TITLES = {
    "strangers_named": "Strangers named",
    "known_missed": "Known people missed",
    "known_misnamed": "  given another's name",
    "no_face": "  no face found",
    "error": "Best candidate wrong",
    "missed_at_1_percent": "Missed at 1% named",
}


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
        _print_figures(figures, loaded.network, left_out)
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


def _print_figures(figures: "Figures", network: str | None, left_out: list[LeftOut]) -> None:
    engine = f"{figures.engine} engine" + (f" ({network})" if network else "")
    say(
        f"The {engine}, with {counted(figures.faces, 'photo')} of "
        f"{counted(figures.people, 'person', 'people')} enrolled."
    )
    aim = f"{100 * figures.false_match_rate:g}%"
    say(f"Threshold {figures.threshold:.3f}, to name {aim} of strangers at most.")
    if figures.held_out:
        say("People were held out in turn as strangers.")
    say()
    say(f"{'':24}{'rate':>8}{'photos':>18}   95% interval")
    for name, title in RATE_TITLES.items():
        if share := figures.rates[name]:
            photos, (low, high) = f"{share.count:,} of {share.total:,}", share.interval
            say(f"{title:24}{share.rate:8.2%}{photos:>18}   {low:.2%} to {high:.2%}")
        else:
            say(f"{title:24}{'too few strangers':>26}")
    lists = {
        "Confused people": [
            f"{each.person} with {each.taken_for}: {counted(len(each.photos), 'photo')}, "
            f"{each.named} misnamed"
            for each in figures.confused
        ],
        "Strangers named": [
            f"{each.photo}: {each.taken_for}, score {each.score:.3f}"
            for each in figures.named_strangers
        ],
        "Left out": [f"{each.photo}: {each.message}" for each in left_out],
    }
    for title, lines in lists.items():
        if lines:
            say()
            say(f"{title}:")
        for line in lines[:MAX_LISTED]:
            say(f"  {line}")
        if len(lines) > MAX_LISTED:
            say(f"  and {len(lines) - MAX_LISTED:,} more, which --json lists")
