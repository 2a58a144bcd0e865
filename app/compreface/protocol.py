"""Reads keys, options and images as CompreFace takes them, and words errors as it does."""

import re
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.requests import HTTPConnection

from app.api.authenticated_route import AuthenticatedRoute
from app.api.body import is_multipart, limit_body, read_form
from app.api.errors import ApiError, invalid, validated
from app.api.request import ApiRequest
from app.api.uploads.base64_files import from_base64
from app.api.uploads.multipart import file_too_large
from app.compreface.native_options import check_unused_body, refuse_native_options
from app.resources import MEGABYTE
from model.options import DetectOptions
from model.views.liveness import ADVICE

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
BASE64_GROWTH = 1.5  # 4/3, with room for line breaks and JSON's escapes

Json = dict[str, Any]

# CompreFace's status and numeric code for each of our codes.
ERRORS: dict[str, tuple[int, int]] = {
    "missing_field": (400, 5),
    "wrong_key": (404, 10),
    "missing_key": (400, 20),
    "bad_base64": (400, 21),
    "bad_label": (400, 26),
    "invalid_request": (400, 26),
    "no_face": (400, 28),
    "bad_image": (400, 28),
    "low_quality": (400, 28),
    **dict.fromkeys(map(str, ADVICE), (400, 28)),  # a face that fails the liveness check
    "multiple_faces": (400, 31),
    "forbidden": (405, 32),
    "missing_option": (400, 33),
    "missing_part": (400, 34),
    "person_not_found": (404, 42),
    "label_exists": (400, 43),
    "label_case": (400, 43),
    "face_not_found": (404, 44),
}


class CompreFaceRoute(AuthenticatedRoute):
    def key_of(self, request: HTTPConnection) -> str:
        return request.path_params.get("api_key") or super().key_of(request)

    def gallery_of(self, request: HTTPConnection) -> str | None:
        """Return the gallery in the query. Other native options are refused, unknown ones not."""
        query = request.query_params
        refuse_native_options(name for name in query if name != "gallery" or not self.takes_gallery)
        if len(query.getlist("gallery")) > 1:
            raise invalid("Give the option `gallery` just once.")
        return query.get("gallery")

    def error_response(self, request: Request, error: ApiError) -> Response:
        default_status = 400 if error.status_code in (409, 422) else error.status_code
        status, code = ERRORS.get(error.code, (default_status, 0))
        # CompreFace tells a malformed key from an unknown one.
        if error.code == "wrong_key" and not UUID.fullmatch(self.key_of(request)):
            status, code = ERRORS["invalid_request"]
        headers = error.headers if status == error.status_code else None
        return JSONResponse({"message": error.detail, "code": code}, status, headers)


def make_router() -> APIRouter:
    """Make a router whose routes follow CompreFace's rules, and stay out of /docs."""
    checks = [Depends(check_unused_body)]
    return APIRouter(route_class=CompreFaceRoute, dependencies=checks, include_in_schema=False)


class Options(BaseModel):
    """Holds the options of all CompreFace's routes. Each route reads the ones that it knows."""

    subject: str | None = None
    limit: int = Field(default=0, ge=0, le=2**31)
    prediction_count: int = Field(default=1, ge=1, le=2**31)
    det_prob_threshold: float = Field(default=0, ge=0, le=1)
    face_plugins: str = ""
    status: bool = False
    detect_faces: bool = True
    page: int = Field(default=0, ge=0, le=2**31)
    size: int = Field(default=20, ge=1, le=2**31)

    def detection(self, request: ApiRequest) -> DetectOptions:
        options = DetectOptions(
            detect=self.detect_faces,
            min_face=request.context.settings.min_face,
            min_confidence=self.det_prob_threshold,
            limit=self.limit or None,
        )
        return request.grant.enforced(options)


def read_options(request: ApiRequest, form: dict[str, bytes] | None = None) -> Options:
    given = {name: value for name, value in request.query_params.items() if value}
    fields = {name: data.decode(errors="replace") for name, data in (form or {}).items()}
    return validated(Options, fields | given)


async def read_images(request: ApiRequest, *names: str) -> tuple[list[bytes], Options]:
    """Read the named images, from a form or as base64 in JSON, and the options."""
    if is_multipart(request):
        form = await read_form(request, files=len(names))
        for name in names:
            if name not in form:
                raise ApiError("missing_part", f"The form needs a file named `{name}`.")
        refuse_native_options(form)
        return [form.pop(name) for name in names], read_options(request, form)
    max_file_bytes = request.context.settings.max_file_mb * MEGABYTE
    limit_body(request, int(len(names) * max_file_bytes * BASE64_GROWTH))
    body = await request.json()
    images = [_image_field(body, name, max_file_bytes) for name in names]
    refuse_native_options(body)
    return images, read_options(request)


async def read_json(request: ApiRequest) -> Any:
    limit_body(request, MEGABYTE)
    body = await request.json()
    if isinstance(body, dict):
        refuse_native_options(body)
    return body


def text_field(body: Any, name: str) -> str:
    if not isinstance(body, dict):
        raise invalid("The body must be a JSON object.")
    if not isinstance(text := body.get(name), str) or not text.strip():
        raise ApiError("missing_field", f"The JSON field `{name}` needs a text.")
    return text


def _image_field(body: Any, name: str, max_bytes: int) -> bytes:
    try:
        image = from_base64(text_field(body, name).encode())
    except ValueError:
        raise ApiError("bad_base64", "The image is not valid base64.") from None
    if len(image) > max_bytes:
        raise file_too_large(name, max_bytes)
    return image
