"""`facecca identify`."""

import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.atomic_write import atomic_write
from app.cli.failure import ExitStatus, Failure, reporting_failure
from app.cli.options import Data, Detect, Face, Gallery, Json, Key, Liveness, MinFace, Rate, Url
from app.photos.folders import photos_in, read_photo
from app.terminal import progress, say, say_json
from model.errors import ModelError, UnusablePhoto

if TYPE_CHECKING:
    from app.cli.client.remote import Remote

COPY_SUFFIX = ".faces.jpg"


def identify(
    sources: Annotated[
        list[Path], typer.Argument(metavar="PHOTO|FOLDER...", exists=True, help="What to look at.")
    ],
    draw: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Save copies with the names drawn on."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, max=100, help="Candidates a face, in JSON.")] = 3,
    false_match_rate: Rate = None,
    face: Face = None,
    detect: Detect = True,
    min_face: MinFace = None,
    liveness: Liveness = False,
    gallery: Gallery = None,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Say who is in each photo."""
    from app.cli.client.connection import connect
    from app.cli.client.remote import PARALLEL_REQUESTS
    from app.parallel import in_parallel

    search = {"face": face, "detect": detect, "min_face": min_face, "liveness": liveness}
    options = {**search, "top": top, "false_match_rate": false_match_rate}
    answers = []
    with reporting_failure(as_json):
        photos = list(_photos(sources, draw))
        if not photos:
            raise Failure("no_photos", f"There are no photos in {', '.join(map(str, sources))}.")
        with (
            connect(url, key, data, gallery) as remote,
            progress("Identifying", len(photos), shown=len(photos) > 1) as bar,
        ):
            results = in_parallel(
                lambda each: _identify(remote, options, *each), photos, PARALLEL_REQUESTS
            )
            for answer, drawing in bar.track(results):
                if drawing:  # saved here, since `atomic_write` needs the main thread
                    answer["copy"].parent.mkdir(parents=True, exist_ok=True)
                    with atomic_write(answer["copy"].resolve(), mode=0o666, durable=False) as copy:
                        copy.write(drawing)
                answers.append(answer)
                if not as_json:
                    _print_answer(answer)
    if as_json:
        say_json({"photos": answers})
    if failed := sum("code" in answer for answer in answers):
        raise typer.Exit(ExitStatus.FAILED if failed == len(answers) else ExitStatus.INCOMPLETE)


def _photos(sources: list[Path], draw: Path | None) -> Iterator[tuple[Path, Path | None]]:
    """Yield each photo, and a path for its copy that is neither another's nor an original's."""
    found: list[tuple[Path, Path]] = []
    for source in sources:
        if source.is_dir():
            originals = (file for file in photos_in(source) if not file.name.endswith(COPY_SUFFIX))
            found += [(file, file.relative_to(source)) for file in originals]
        else:
            found.append((source, Path(source.name)))
    if not draw:
        yield from ((file, None) for file, _ in found)
        return
    # Without regard to case, as on macOS and Windows.
    taken = {str(file.resolve()).lower() for file, _ in found}
    for file, name in found:
        stems = (name.stem if number == 1 else f"{name.stem}-{number}" for number in count(1))
        copies = (draw / name.with_name(stem + COPY_SUFFIX) for stem in stems)
        copy = next(each for each in copies if str(each.resolve()).lower() not in taken)
        taken.add(str(copy.resolve()).lower())
        yield file, copy


def _identify(
    remote: "Remote", options: dict[str, Any], file: Path, copy: Path | None
) -> tuple[dict[str, Any], bytes | None]:
    """Return what to report about one photo and, if it is to have a copy, that as a JPEG."""
    from app.cli.client.remote import Refused

    try:
        image = read_photo(file)
        if not image:
            raise UnusablePhoto("bad_image", "The file is empty.")
        faces = remote.json("POST", "/identify", options=options, content=image)["faces"]
        if copy:
            from app.photos.drawing import draw_faces

            return {"photo": file, "faces": faces, "copy": copy}, draw_faces(image, faces)
    except (ModelError, Refused) as error:
        if isinstance(error, Refused) and not error.blames_photo:
            raise
        return {"photo": file, "code": error.code, "message": str(error)}, None
    return {"photo": file, "faces": faces}, None


def _print_answer(answer: dict[str, Any]) -> None:
    photo = answer["photo"]
    if "code" in answer:
        say(f"{photo}: {answer['message']}", aside=True)
    elif not answer["faces"]:
        say(f"{photo}: no face")
    for face in answer.get("faces", ()):
        who = face["label"] or f"nobody ({face['reason'].replace('_', ' ')})"
        box = "{x_min},{y_min}-{x_max},{y_max}".format(**face["box"])
        say(f"{photo}: {who}, score {face['score']:.2f}, at {box}")
    sys.stdout.flush()
