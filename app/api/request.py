"""Gives a route its request's key and gallery, and runs its blocking work in the right pool."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ParamSpec, TypeVar

from fastapi import Request
from pydantic_core import from_json
from starlette.requests import HTTPConnection

from app.api.auth.keys import Grant, Keys
from app.api.auth.links import SignInLinks
from app.api.errors import ApiError
from app.api.monitoring.metrics import Metrics
from app.api.pools import Permit, Pool, Pools
from app.api.uploads.budget import Upload, UploadBudget
from app.service.enrolment import Photo, Prepared, prepare
from app.service.gallery import Gallery
from app.service.results import Identification, Verification
from app.service.service import Service
from app.settings import Settings
from model.face import Face
from model.options import DetectOptions
from model.views.liveness import ADVICE

T = TypeVar("T")
P = ParamSpec("P")


@dataclass(frozen=True)
class AppContext:
    """Holds what all requests share."""

    settings: Settings
    service: Service
    keys: Keys
    links: SignInLinks
    pools: Pools
    upload_budget: UploadBudget
    metrics: Metrics


class Caller(HTTPConnection):
    """A request or a WebSocket whose key has been checked."""

    def bind(self, grant: Grant, gallery: Gallery) -> None:
        """Attach the key's grant and gallery. Call it before any other method of this class."""
        self.context: AppContext = self.app.state.context
        self.stages: dict[str, float] = self.scope["state"]["stages"]
        self.grant = grant
        self.gallery = gallery
        """The gallery that the request is bound to. Its methods block, so run them in a pool."""
        # In the pools, each gallery counts as two tenants: its changes, which wait for each other,
        # and its other requests. The owner's routes likewise count as two more.
        role = self.scope["route"].role
        changes = role != "identify" and self.scope["method"] != "GET"
        self._tenant = "owner" if role == "owner" else gallery.id, changes
        self._admitted = False

    def permitted_rate(self, rate: float | None) -> float | None:
        """Refuse an identify-only key a looser rate, with which strangers would get names."""
        loosest = self.context.service.rate
        if rate is not None and rate > loosest and not self.grant.allows("manage"):
            message = f"An identify-only key may ask for a false_match_rate of {loosest:g} at most."
            raise ApiError("forbidden", message)
        return rate

    async def run_analysis(self, work: Callable[[], T], permit: Permit | None = None) -> T:
        """Run brief work that needs only the processor, and that somebody is waiting for."""
        return await self._run(self.context.pools.analysis, work, permit)

    async def run_clip(self, work: Callable[[], T]) -> T:
        """Run one step of a clip's analysis, at a lower priority."""
        return await self._run(self.context.pools.clips, work)

    async def run_bulk(self, work: Callable[[], T], permit: Permit | None = None) -> T:
        """Run slow work, such as an enrolment or an audit, at a lower priority."""
        return await self._run(self.context.pools.bulk, work, permit)

    async def run_io(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a function that may wait for the gallery or its store."""
        return await self._run(self.context.pools.io, partial(work, *args, **kwargs))

    async def analyse(self, image: bytes, options: DetectOptions) -> list[Face]:
        """Find and describe a photo's faces, largest first."""
        work = partial(self.context.service.analyser.analyse, image, options)
        room = self.context.pools.decoding.room_for(image, options.min_face)
        return await self.run_analysis(work, room)

    async def detect(self, image: bytes, options: DetectOptions) -> list[Face]:
        """Analyse a photo, then check that the key still works, as using the gallery would."""
        faces = await self.analyse(image, options)
        await self.run_io(self.gallery.check_access)
        return faces

    async def identify(
        self, image: bytes, options: DetectOptions, top: int, rate: float | None = None
    ) -> tuple[list[Face], Identification]:
        """Find a photo's faces and name them, telling only the names that the key may see."""
        context, conceal = self.context, not self.grant.allows("manage")
        match = partial(self.gallery.identify, top=top, rate=rate, conceal=conceal)

        def work() -> tuple[list[Face], Identification | None]:
            faces = context.service.analyser.analyse(image, options)
            # Staying in this thread is faster, but an analysis thread must not wait for a gallery.
            return faces, None if self._gallery_may_block() else match(faces)

        room = context.pools.decoding.room_for(image, options.min_face)
        faces, answer = await self.run_analysis(work, room)
        answer = answer or await self.run_io(match, faces)
        context.metrics.count_faces("identify", (face.reason or "match" for face in answer.faces))
        return faces, answer

    async def verify(
        self, faces: list[Face], compare: Callable[[list[Face]], Verification]
    ) -> Verification:
        """Compare a photo's faces with someone, and count the outcome."""
        answer = await self.run_io(compare, faces)
        failed_liveness = answer.reason in ADVICE
        failure = answer.reason if failed_liveness else "no_match"
        outcome = "match" if answer.match else str(failure)
        self.context.metrics.count_faces("verify", [outcome])
        return answer

    async def prepare(self, photo: Photo, options: DetectOptions) -> Prepared:
        """Get a photo ready for enrolment."""

        def work() -> Prepared:
            self.gallery.check_access()
            return prepare(self.context.service.analyser, photo, options)

        return await self.run_bulk(
            work, self.context.pools.enrolment_permit(photo.data, options.min_face)
        )

    def _gallery_may_block(self) -> bool:
        """Whether reading the gallery may wait, for the database or for a change in progress."""
        changes, pools = (self.gallery.id, True), self.context.pools
        is_changing = pools.bulk.has_work_for(changes) or pools.io.has_work_for(changes)
        return is_changing or bool(self.context.settings.database_url)

    async def _run(self, pool: Pool, work: Callable[[], T], permit: Permit | None = None) -> T:
        if not self._admitted:  # a full queue refuses only a request's first step
            pool.refuse_if_full(self._tenant)
            self._admitted = True
        return await pool.run(work, self._tenant, self.stages, permit)


class ApiRequest(Caller, Request):
    """A request that is bound to its key's gallery before its route runs."""

    def __init__(self, request: Request, upload: Upload) -> None:
        super().__init__(request.scope, upload.receive)
        self.upload = upload

    async def json(self) -> Any:
        """Parse the body, for FastAPI too. Python's parser would let in NaN and broken Unicode."""
        try:
            return from_json(await self.body(), allow_inf_nan=False)
        except ValueError as error:
            raise ApiError("bad_json", f"The body is not valid JSON: {error}.") from None
