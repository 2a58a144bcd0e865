"""Refuses the native API's options on CompreFace's routes, instead of ignoring them.

CompreFace passes over any name that it does not know, and its clients rely on that. But whoever
sends one of ours expects it to work, and would otherwise change the wrong gallery unawares.
"""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import parse_qs

from app.api.body import is_multipart, limit_body, read_form
from app.api.errors import ApiError, invalid
from app.api.request import ApiRequest
from app.resources import MEGABYTE

# Each name, and what to do instead. `limit` is left out, because CompreFace has it too.
NATIVE_OPTIONS = {
    "gallery": "Put it in the query string of a route that uses a gallery.",
    "false_match_rate": "Use the native API, or set FACECCA_FALSE_MATCH_RATE.",
    "min_face": "Use the native API, or set FACECCA_MIN_FACE.",
    "any_angle": "Use the native API.",
    "create": "Use the native API.",
    "side": "Use `POST /preview`.",
    "skip_stored": "Use the native API.",
    "detect": "Use `detect_faces`.",
    "liveness": 'Use a key made with `"liveness": true`.',
    "top": "Use `prediction_count`.",
    "label": "Use `subject`.",
    **dict.fromkeys(("offset", "cursor"), "Use `page` and `size`."),
    **dict.fromkeys(
        ("face", "image", "images", "other", "metadata", "merge", "search", "replace"),
        "Use the native API.",
    ),
    **dict.fromkeys(("fps", "video"), "Use `POST /visits`."),
}


def refuse_native_options(names: Iterable[str]) -> None:
    for name in names:
        if name in NATIVE_OPTIONS:
            raise invalid(f"CompreFace's API does not take `{name}` here. {NATIVE_OPTIONS[name]}")


async def check_unused_body(request: ApiRequest) -> None:
    """Refuse our options in the body of a GET or DELETE, which no route would otherwise read."""
    if request.method not in ("GET", "DELETE"):
        return
    limit_body(request, MEGABYTE)
    if not (body := await request.body()):  # the SDK announces JSON and sends nothing
        return
    if is_multipart(request):
        refuse_native_options(await read_form(request, files=0))
        return
    # Both readings are tried, since `curl -d` calls JSON a form.
    refuse_native_options(parse_qs(body.decode(errors="replace")))
    fields = None
    with suppress(ApiError):
        fields = await request.json()
    refuse_native_options(fields if isinstance(fields, dict) else ())
