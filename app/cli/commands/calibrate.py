"""`facecca calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.failure import Failure, reporting_failure
from app.cli.options import Models, load_settings
from app.terminal import progress

if TYPE_CHECKING:
    from model.detection.detector import Detector
    from model.imaging.crop import DecodedCrop

MAX_MEASURED_FACES = 200  # faces that a network is run on, to see how far its values range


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
    from app.photos.folders import people_in
    from model.calibration.fitting import fit_prior, work
    from model.engines import EngineConfig

    with reporting_failure():
        settings = load_settings(models=models, network=network)
        if not out and not (settings.network and engine == "deep"):
            message = "Give --network DIR, or --out FILE to fit one of the shipped priors again."
            raise Failure("no_network", message)
        config = EngineConfig(engine, settings.models, settings.network, settings.provider)
        spec = config.spec({})
        folders = people_in(folder).values()
        with progress("Finding faces", len(folders)) as bar:
            people = [
                crops for each in bar.track(folders) if (crops := _subjects(spec.detector, each))
            ]
        if people:
            spec = config.measured(crops[0] for crops in people[:MAX_MEASURED_FACES])
        with progress("Fitting", work(spec, people)) as bar:
            prior = fit_prior(spec, people, bar.advance)
        prior.save(path := out or config.prior_path)
    print(
        f"Wrote {path} from {sum(map(len, people))} faces of {len(people)} people. "
        f"It supports false-match rates down to {prior.strictest_rate:g}."
    )


def _subjects(detector: "Detector", paths: list[Path]) -> list["DecodedCrop"]:
    from model.detection.search import central_face
    from model.errors import ModelError
    from model.imaging.picture import Picture

    crops = []
    for path in paths:
        try:
            crops.append(central_face(detector, Picture(path.read_bytes())))
        except ModelError as error:
            typer.echo(f"Passed over {str(path)!r}: {error}", err=True)
    return [crop for crop in crops if crop]
