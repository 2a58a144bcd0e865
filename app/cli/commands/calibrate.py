"""`facecca calibrate`."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.atomic_write import atomic_write
from app.cli.failure import Failure, reporting_failure
from app.cli.options import Models, NetworkOption, load_settings
from app.photos.folders import people_in, photos_in, read_photo
from app.terminal import progress, say
from model.options import EngineName

if TYPE_CHECKING:
    from model.detection.detector import Detector
    from model.imaging.crop import DecodedCrop

MAX_MEASURED_FACES = 200  # faces that a network is run on, to see how far its values range


def calibrate(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="FOLDER",
            exists=True,
            file_okay=False,
            help="Portraits of several hundred people, with a sub-folder for each.",
        ),
    ],
    cohort: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="More portraits, one each of people of every age and origin. They show which "
            "kinds of face, such as infants', the network confuses. May be repeated.",
        ),
    ] = None,
    network: NetworkOption = None,
    engine: Annotated[EngineName, typer.Option(help="The engine to calibrate.")] = "deep",
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            dir_okay=False,
            help="The file to write. Default: prior.npz in the network's folder.",
        ),
    ] = None,
    models: Models = None,
) -> None:
    """Prepare a face network of your own for use.

    It measures how strangers and poor photos score, which sets the thresholds. The networks that
    come with facecca do not need this.
    """
    from app.parallel import in_parallel
    from app.resources import usable_cores
    from model.calibration.fitting import fit_prior, views_to_make
    from model.engines import EngineConfig

    with reporting_failure():
        settings = load_settings(models=models, network=network)
        if not out and not (isinstance(settings.network, Path) and engine == "deep"):
            message = (
                "Give --network DIR, or --out FILE to calibrate a built-in network or engine again."
            )
            raise Failure("no_network", message)
        config = EngineConfig(engine, settings.models, settings.network, settings.provider)
        spec, threads = config.spec({}), settings.threads or usable_cores()
        photos = [each for folder in folders for each in people_in(folder).values()]
        photos += [[photo] for folder in cohort or () for photo in photos_in(folder)]
        # The file is opened first, so that a wrong path is reported before the slow work.
        with atomic_write(path := out or config.prior_path) as file:
            with progress("Finding faces", len(photos)) as bar:
                found = in_parallel(partial(_central_faces, spec.detector), photos, threads)
                people = [crops for crops in bar.track(found) if crops]
            if people:
                step = math.ceil(len(people) / MAX_MEASURED_FACES)
                spec = config.measured(crops[0] for crops in people[::step])
            with progress("Fitting", views_to_make(spec, people)) as bar:
                prior = fit_prior(
                    spec, people, lambda job, items: bar.track(in_parallel(job, items, threads))
                )
            prior.save(file)
        path.chmod(0o644)  # it holds no one's face, and a container's user must read it
    say(
        f"Wrote {path} from {sum(map(len, people))} faces of {len(people)} people. "
        f"It supports false-match rates down to {prior.strictest_rate:g}."
    )


def _central_faces(detector: "Detector", paths: list[Path]) -> list["DecodedCrop"]:
    from model.detection.search import central_face
    from model.errors import ModelError
    from model.imaging.picture import Picture

    crops = []
    for path in paths:
        try:
            crops.append(central_face(detector, Picture(read_photo(path))))
        except ModelError as error:
            say(f"Passed over {str(path)!r}: {error}", stderr=True)
    return [crop for crop in crops if crop]
