"""What FastAPI cannot see for its OpenAPI document: keys, the gallery option and our errors."""

from collections.abc import Iterable
from typing import Any

from fastapi.routing import APIRoute
from starlette.routing import BaseRoute

from app.api.gate import GatedRoute
from app.api.schemas import Error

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
ERROR = {
    "description": "An error",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}
WHO = {"identify": "any key", "manage": "a `manage` key or the owner's", "owner": "the owner's key"}


def complete(document: dict[str, Any], routes: Iterable[BaseRoute]) -> dict[str, Any]:
    components = document["components"]
    components["securitySchemes"] = SCHEMES
    components["schemas"]["Error"] = Error.model_json_schema()
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]
    for route in routes:
        if not isinstance(route, APIRoute) or not route.include_in_schema:
            continue
        operation = document["paths"][route.path][min(route.methods or {""}).lower()]
        operation["operationId"] = route.name
        operation["responses"].pop("422", None)  # FastAPI's own shape, which is never sent
        operation["responses"]["default"] = ERROR
        if isinstance(route, GatedRoute):
            operation["security"] = [{scheme: []} for scheme in SCHEMES]
            operation["description"] += f"\n\nNeeds {WHO[route.role]}."
            if route.takes_gallery:
                operation["parameters"] = [GALLERY, *operation.get("parameters", [])]
    return document
