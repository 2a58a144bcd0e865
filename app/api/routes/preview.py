"""Turns any photo that the server can read into one that a browser can show."""

import base64
import io
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query
from PIL import Image
from pydantic import Field

from app.api.authenticated_route import AuthenticatedRoute, allow
from app.api.inputs import ImageForm, ImageJson, takes
from app.api.request import ApiRequest
from app.api.routes.recognition import read_image
from model.imaging.picture import Picture
from model.options import PictureLimits

JPEG_QUALITY = 88

Side = Annotated[int, Query(ge=16, le=2048, description="The longest side allowed, in pixels.")]

router = APIRouter(route_class=AuthenticatedRoute, tags=["Recognition"])


@dataclass(frozen=True)
class Preview:
    """`width` and `height` are those of the upright original, in whose pixels boxes are given."""

    width: int
    height: int
    jpeg: Annotated[str, Field(description="In base64.")]


@router.post("/preview", openapi_extra=takes(ImageForm, ImageJson, whole="image/*"))
@allow("identify")
async def preview(request: ApiRequest, side: Side = 1600) -> Preview:
    """Give a photo back as an upright JPEG, to draw boxes on. Nothing is stored."""
    image, context = await read_image(request), request.context
    work = partial(_preview_of, image, context.service.analyser.limits, side)
    return await request.run_analysis(work, context.pools.decoding.room_for(image))


def _preview_of(image: bytes, limits: PictureLimits, side: int) -> Preview:
    picture = Picture(image, limits)
    pixels = picture.resized(min(1, side / max(picture.size)))
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return Preview(*picture.size, base64.b64encode(jpeg.getvalue()).decode())
