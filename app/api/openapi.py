"""What the gate adds to each route, written into the OpenAPI document."""

from collections.abc import Iterable
from typing import Any

from starlette.routing import BaseRoute

from app.api.gate import GatedRoute

DESCRIPTION = """Enrol a few photos of each person, then ask who is in a new one.

Press **Authorize** and paste the key that `facecca key` prints. Every error is
`{"code", "message"}`. CompreFace's routes are served too, under `/api/v1`.
"""
SCHEMES = {
    "key": {"type": "apiKey", "in": "header", "name": "x-api-key"},
    "bearer": {"type": "http", "scheme": "bearer", "description": "The same key, another way."},
}
GALLERY = {
    "name": "gallery",
    "in": "query",
    "description": "Which gallery. By default the key's own, or `default`.",
    "schema": {"type": "string"},
}
WHO = {"identify": "any key", "manage": "a `manage` key or the owner's", "owner": "the owner's key"}


def describe_gate(document: dict[str, Any], routes: Iterable[BaseRoute]) -> dict[str, Any]:
    document["components"]["securitySchemes"] = SCHEMES
    for route in routes:
        if isinstance(route, GatedRoute) and route.include_in_schema:
            operation = document["paths"][route.path][min(route.methods or {""}).lower()]
            operation["security"] = [{scheme: []} for scheme in SCHEMES]
            operation["description"] += f"\n\nNeeds {WHO[route.role]}."
            if route.takes_gallery:
                operation["parameters"] = [GALLERY, *operation.get("parameters", [])]
    return document
