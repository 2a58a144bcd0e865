"""Routes that take what a camera saw: a clip, or a live stream of frames."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.api.authenticated_route import AuthenticatedRoute, allow
from app.api.inputs import ClipForm, ClipJson, DetectQuery, Rate, takes
from app.api.request import ApiRequest
from app.api.routes.clip_reader import ClipReader
from app.api.streams import session
from app.api.streams.socket import ApiSocket, AuthenticatedSocketRoute
from app.api.transport.connection import WEBSOCKET_PATH
from app.service.visit_results import Visits

Fps = Annotated[
    float | None,
    Query(
        ge=0.01,
        le=1000,
        description="Frames a second, for input that has no timestamps. By default it is 5 for "
        "`images`, and 25 for MJPEG with no container.",
    ),
]
UnusedTop = Annotated[
    int, Query(ge=1, le=100, description="Has no effect, since a visit lists no candidates.")
]

router = APIRouter(route_class=AuthenticatedRoute, tags=["Recognition"])


@router.post("/visits", openapi_extra=takes(ClipForm, ClipJson, whole="application/octet-stream"))
@allow("identify")
async def visits(
    request: ApiRequest,
    options: DetectQuery,
    fps: Fps = None,
    top: UnusedTop = 3,
    false_match_rate: Rate = None,
) -> Visits:
    """Tell who appears in a clip, and when. A visit is one person's unbroken time in view.

    The clip is MP4, MOV, WebM, MKV, AVI or MJPEG. For a live camera there is the WebSocket /stream.
    """
    rate, analyser = request.permitted_rate(false_match_rate), request.context.service.analyser
    follower = await request.run_io(request.gallery.follow, analyser, options, rate, clip=True)
    answer = await ClipReader(request, follower, fps).visits()
    request.context.metrics.count_visits(visit.reason for visit in answer.visits)
    return answer


@allow("identify")
async def stream(
    socket: ApiSocket, options: DetectQuery, top: UnusedTop = 3, false_match_rate: Rate = None
) -> None:
    """Answer each of a live camera's frames with its faces, and with who has arrived or left."""
    await session.serve(socket, options, socket.permitted_rate(false_match_rate))


router.routes.append(AuthenticatedSocketRoute(WEBSOCKET_PATH, stream))
