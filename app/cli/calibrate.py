"""`facecca calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.options import Models, fail, failing_plainly, load_settings

if TYPE_CHECKING:
    from model.crop import Cutout
    from model.finder import Finder

TYPICAL = 200  # faces that a network is run on, to see how far its values range


def calibrate(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="Portraits, a folder a person.")
    ],
    network: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Your embedder's folder, which gets the prior."),
    ] = None,
    engine: Literal["deep", "classic", "paper"] = "deep",
    out: Annotated[Path | None, typer.Option(help="Write the prior here instead.")] = None,
    models: Models = None,
) -> None:
    """Fit the prior of your own network: how strangers score, and what poor photos look like."""
    from rich.console import Console
    from rich.progress import Progress

    from app.cli.photos import people_in
    from model.engines import Choice
    from model.fitting import fit_prior, work

    settings = load_settings(models=models, network=network)
    if not out and not (settings.network and engine == "deep"):
        fail("Give --network DIR, or --out FILE to fit one of the shipped priors again.")
    with failing_plainly(), Progress(console=Console(stderr=True), transient=True) as progress:
        choice = Choice(engine, settings.models, settings.network, settings.provider)
        design = choice.design({})
        photos = progress.track(people_in(folder).values(), description="Finding faces")
        people = [cutouts for paths in photos if (cutouts := _subjects(design.finder, paths))]
        if people:
            design = choice.measured(cutouts[0] for cutouts in people[:TYPICAL])
        task = progress.add_task("Fitting", total=work(design, people))
        prior = fit_prior(design, people, lambda: progress.advance(task))
        prior.save(path := out or choice.prior_path)
    print(
        f"Wrote {path} from {sum(map(len, people))} faces of {len(people)} people. "
        f"It supports false-match rates down to {prior.strictest_rate:g}."
    )


def _subjects(finder: "Finder", paths: list[Path]) -> list["Cutout"]:
    from model.errors import ModelError
    from model.picture import Picture
    from model.search import central_face

    cutouts = []
    for path in paths:
        try:
            cutouts.append(central_face(finder, Picture(path.read_bytes())))
        except ModelError as error:
            typer.echo(f"Passed over {str(path)!r}: {error}", err=True)
    return [cutout for cutout in cutouts if cutout]
