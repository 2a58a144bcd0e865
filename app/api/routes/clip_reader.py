"""Reads the video or the images of a request to /visits, and feeds their frames to a VisitFollower.

The work is done in brief steps, so that clips take turns, and one that is no longer wanted stops.
"""

import math
from collections.abc import Iterator
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from app.api.body import read_parts
from app.api.errors import ApiError, invalid, too_many_files
from app.api.request import ApiRequest
from app.service.visit_results import Visits
from app.service.visits import VisitFollower
from model.errors import ModelError
from model.imaging.picture import Picture
from model.timing import stage

if TYPE_CHECKING:
    from model.imaging.video.clip import Clip, Frame

DEFAULT_IMAGES_FPS = 5.0
SAMPLE_SECONDS = 0.18  # the least time between analysed frames, which makes about five a second
STEP_SECONDS = 0.1
MIN_STEPS = 10  # before a clip gives up its memory to a photo, so that it makes progress
USAGE = "Send one clip, as the field `video` or as the whole body, or else its frames as `images`."


class ClipReader:
    def __init__(self, request: ApiRequest, follower: VisitFollower, fps: float | None) -> None:
        self._request, self._follower, self._fps = request, follower, fps
        self._decoding = request.context.pools.decoding
        self._limits = request.context.settings.video_limits
        self._reached: float | None = None  # the time of the video's last decoded frame

    async def visits(self) -> Visits:
        request = self._request
        await self._read_form()
        await request.run_io(self._follower.refresh)
        return await request.run_clip(self._follower.visits)

    async def _read_form(self) -> None:
        """See each image as it arrives, so that together they may be larger than memory."""
        request, video, images = self._request, b"", 0
        async for part in read_parts(request, whole="video"):
            if part.name not in ("video", "images"):
                raise invalid(f"There is no field `{part.name[:64]}` here. {USAGE}")
            if part.is_blank:
                continue
            if video or (images and part.name == "video"):
                raise invalid(USAGE)
            if part.name == "video":
                video = part.data
            else:
                await self._see_image(part.data, images)
                request.upload.release(len(part.data))
                images += 1
        if video:
            await self._see_video(video)
        elif not images:
            raise invalid(USAGE)

    async def _see_image(self, image: bytes, index: int) -> None:
        request, fps = self._request, self._fps or DEFAULT_IMAGES_FPS
        time = index / fps
        if index >= (max_files := request.context.settings.max_files):
            raise too_many_files(max_files)
        self._limits.check_length(time)
        images_per_sample = math.ceil(SAMPLE_SECONDS * fps)
        if index % images_per_sample:
            return
        await request.run_io(self._follower.refresh)
        try:
            async with self._decoding.room_for(image, self._follower.min_face):
                await request.run_clip(lambda: self._follower.see_image(image, time))
        except ModelError as error:
            raise ApiError(error.code, f"Image {index + 1}: {error}") from None

    async def _see_video(self, video: bytes) -> None:
        request, decoding = self._request, self._decoding
        # Opening reads the packets and the frames' headers, and is too brief to wait for memory.
        clip = await request.run_clip(partial(self._open, video))
        async with decoding.turn_for_clip(clip.memory):
            ended = False
            while not ended:
                async with decoding.room_for_clip(clip.memory):
                    ended = await self._decode(clip)

    def _open(self, video: bytes) -> "Clip":
        # This is imported late because FFmpeg takes 15 MB, which many servers never need.
        from model.imaging.video.clip import Clip

        return Clip(video, self._limits, self._fps)

    async def _decode(self, clip: "Clip") -> bool:
        """Go on from where the clip was left. Return False if it stops early, to free memory."""
        request, steps = self._request, 0
        frames = clip.frames(SAMPLE_SECONDS, after=self._reached)
        while steps < MIN_STEPS or not self._decoding.is_short_of_room:
            await request.upload.check_connected()
            await request.run_io(self._follower.refresh)
            if await request.run_clip(partial(self._step, frames)):
                return True
            steps += 1
        frames.close()
        return False

    def _step(self, frames: Iterator["Frame"]) -> bool:
        """See frames for a moment, and return whether the clip has ended."""
        deadline = monotonic() + STEP_SECONDS
        while monotonic() < deadline:
            with stage("decode"):
                if (frame := next(frames, None)) is None:
                    return True
                pixels = frame.pixels() if frame.sampled else None
            if pixels is not None:
                self._follower.see(Picture(pixels), frame.time)
            self._reached = frame.time
        return False
