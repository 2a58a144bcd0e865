"""`facecca watch`."""

import os
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.failure import ExitStatus, Failure, reporting_failure
from app.cli.options import Data, Face, Gallery, Key, Liveness, MinFace, Rate, Url
from app.terminal import counted, say, say_json

if TYPE_CHECKING:
    from app.cli.watch.events import Event
    from app.cli.watch.stop import Stop

# `watch` refuses extra arguments itself, since Typer would quote them with their passwords.
CONTEXT = {"allow_extra_args": True}


def _positive(number: float) -> float:
    if number > 0:
        return number
    raise typer.BadParameter("It must be more than 0.")


def _right_angle(degrees: int) -> int:
    if degrees % 90 == 0:
        return degrees
    raise typer.BadParameter("It is 0, 90, 180 or 270.")


def watch(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            envvar="FACECCA_SOURCE",
            help="An RTSP or MJPEG address, a webcam's number or a video file. "
            "A camera's certificate is not checked.",
        ),
    ],
    camera: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            envvar="FACECCA_CAMERA",
            help="The camera's name in events. Default: its host, or the file's name.",
        ),
    ] = None,
    webhook: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="FACECCA_WEBHOOK",
            help="Post each arrival and departure here, as JSON. Set FACECCA_WEBHOOK_SECRET to "
            "have it signed.",
        ),
    ] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="FACECCA_MQTT",
            help="Publish arrivals and departures to this MQTT broker, such as Home Assistant's: "
            "mqtt[s]://user:password@host.",
        ),
    ] = None,
    save_unknown: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="Save a picture of each stranger in this folder."
        ),
    ] = None,
    keep_days: Annotated[
        float,
        typer.Option(
            metavar="DAYS",
            callback=_positive,
            help="Delete strangers' pictures after this many days.",
        ),
    ] = 7,
    fps: Annotated[
        float,
        typer.Option(
            metavar="N", max=60, callback=_positive, help="The most frames to analyse in a second."
        ),
    ] = 5,
    rotate: Annotated[
        int,
        typer.Option(
            metavar="DEGREES",
            callback=_right_angle,
            help="Turn frames clockwise by 90, 180 or 270.",
        ),
    ] = 0,
    liveness: Liveness = False,
    false_match_rate: Rate = None,
    face: Face = None,
    min_face: MinFace = None,
    gallery: Gallery = None,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each event as a line of JSON.")
    ] = False,
) -> None:
    """Say who arrives and leaves in front of a camera."""
    if context.args:
        raise typer.BadParameter("Give one source. Run a command for each camera.")

    from app.cli.client.connection import connect
    from app.cli.watch.mqtt import publishing
    from app.cli.watch.source import open_source
    from app.cli.watch.stop import Stop
    from app.cli.watch.unknown_pictures import unknown_pictures
    from app.cli.watch.watcher import Outputs, Watcher
    from app.cli.watch.webhook import SECRET_VARIABLE, Webhook

    search = {"face": face, "min_face": min_face, "false_match_rate": false_match_rate}
    stop = Stop()
    outputs = Outputs([partial(_print, as_json=as_json, stop=stop)])
    with reporting_failure(as_json), ExitStack() as stack:
        frames = stack.enter_context(closing(open_source(source, fps, rotate)))
        remote = stack.enter_context(connect(url, key, data, gallery))
        camera = camera or frames.name
        if save_unknown:
            outputs.pictures = stack.enter_context(unknown_pictures(save_unknown, keep_days))
        if webhook:
            poster = Webhook(webhook, os.environ.get(SECRET_VARIABLE))
            outputs.on_event.append(stack.enter_context(closing(poster)).send)
        if mqtt:
            publisher = stack.enter_context(publishing(mqtt, camera))
            outputs.on_event.append(publisher.send)
            outputs.on_watching = publisher.set_watching
        watcher = Watcher(frames, camera, outputs, stop)
        watcher.run(remote, search | {"liveness": liveness})
        if watcher.refused_frames and not frames.live:
            message = f"The server refused {counted(watcher.refused_frames, 'frame')} of the file."
            raise Failure("frames_refused", message, ExitStatus.INCOMPLETE)


def _print(event: "Event", as_json: bool, stop: "Stop") -> None:
    try:
        if as_json:
            say_json(event.as_dict())
        else:
            say(event.as_sentence())
            sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`. Stop in order, so that other outputs get `left`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        stop.requested = True
