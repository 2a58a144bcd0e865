"""`facecca identify`."""

import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.client_options import Detect, Face, Gallery, Key, MinFace, Rate, Url
from app.cli.options import Data
from app.cli.terminal import Failure, Json, Status, progress, reporting_failure, say, say_json
from app.photos.folders import Unusable, photos_in, read_photo
from model.errors import ModelError

if TYPE_CHECKING:
    from app.cli.client.remote import Remote

COPY = ".faces.jpg"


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
    gallery: Gallery = None,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Say who is in each photo."""
    from app.cli.client.connection import connect
    from app.cli.client.remote import AT_ONCE
    from app.parallel import in_parallel

    search = {"face": face, "detect": detect, "min_face": min_face}
    options = {**search, "top": top, "false_match_rate": false_match_rate}
    answers = []
    with reporting_failure(as_json):
        photos = list(_photos(sources, draw))
        if not photos:
            raise Failure("no_photos", f"There are no photos in {', '.join(map(str, sources))}.")
        with (
            connect(url, key, data, gallery) as remote,
            progress("Identifying", len(photos), shown=len(photos) > 1) as advance,
        ):
            for answer in in_parallel(lambda each: _ask(remote, options, *each), photos, AT_ONCE):
                answers.append(answer)
                advance(1)
                if not as_json:
                    _tell(answer)
    if as_json:
        say_json({"photos": answers})
    if failed := sum("code" in answer for answer in answers):
        raise typer.Exit(Status.FAILED if failed == len(answers) else Status.INCOMPLETE)


def _photos(sources: list[Path], draw: Path | None) -> Iterator[tuple[Path, Path | None]]:
    """Each photo, and a place for its copy that is neither another's nor an original's."""
    found: list[tuple[Path, Path]] = []
    for source in sources:
        if source.is_dir():
            originals = (file for file in photos_in(source) if not file.name.endswith(COPY))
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
        copies = (draw / name.with_name(stem + COPY) for stem in stems)
        copy = next(each for each in copies if str(each.resolve()).lower() not in taken)
        taken.add(str(copy.resolve()).lower())
        yield file, copy


def _ask(
    remote: "Remote", options: dict[str, Any], file: Path, copy: Path | None
) -> dict[str, Any]:
    from app.cli.client.remote import Refused

    try:
        image = read_photo(file)
        if not image:
            raise Unusable("bad_image", "The file is empty.")
        faces = remote.json("POST", "/identify", options=options, content=image)["faces"]
        if copy:
            from app.photos.drawing import draw_faces

            draw_faces(image, faces, copy)
    except (Unusable, ModelError, Refused) as error:
        if isinstance(error, Refused) and (
            error.http_status not in (413, 422)
            or error.code in ("invalid_request", "unsupported_rate")
        ):
            raise
        return {"photo": file, "code": error.code, "message": str(error)}
    return {"photo": file, "faces": faces} | ({"copy": copy} if copy else {})


def _tell(answer: dict[str, Any]) -> None:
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
