"""Adds to the OpenAPI document what FastAPI cannot see: keys, the gallery option and our errors."""

from collections.abc import Iterable
from typing import Any

from fastapi.routing import APIRoute
from starlette.routing import BaseRoute

from app.api.authenticated_route import AuthenticatedRoute
from app.api.inputs import BINARY
from app.api.schemas import Error

DESCRIPTION = """Enrol a few photos of each person, then ask who is in a new one.

Press **Authorize** and paste the key that `facecca key` prints. Every error is
`{"code", "message"}`. CompreFace's routes are served too, under `/api/v1`.
"""
SECURITY_SCHEMES = {
    "key": {"type": "apiKey", "in": "header", "name": "x-api-key"},
    "bearer": {"type": "http", "scheme": "bearer", "description": "The same key, as a token."},
}
GALLERY_PARAMETER = {
    "name": "gallery",
    "in": "query",
    "description": "The gallery (a separate set of people) to use. If left out, it is the "
    "key's own gallery, or `default` for the owner's key.",
    "schema": {"type": "string"},
}
ERROR_RESPONSE = {
    "description": "An error",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}
OCTET_STREAM = "application/octet-stream"
KEYS_BY_ROLE = {
    "identify": "any key",
    "manage": "a `manage` key or the owner's",
    "owner": "the owner's key",
}


def complete(document: dict[str, Any], routes: Iterable[BaseRoute]) -> dict[str, Any]:
    """Complete FastAPI's document in place, and return it."""
    components = document["components"]
    components["securitySchemes"] = SECURITY_SCHEMES
    error = Error.model_json_schema(ref_template="#/components/schemas/{model}")
    components["schemas"] = error.pop("$defs") | components["schemas"] | {"Error": error}
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]
    for route in routes:
        if not isinstance(route, APIRoute) or not route.include_in_schema:
            continue
        [method] = route.methods or set()
        operation = document["paths"][route.path][method.lower()]
        operation["operationId"] = route.name
        operation["responses"].pop("422", None)  # FastAPI's own shape, which is never sent
        _describe_files_as_bytes(operation)
        _name_bodies(operation, components["schemas"])
        operation["responses"]["default"] = ERROR_RESPONSE
        if isinstance(route, AuthenticatedRoute):
            operation["security"] = [{scheme: []} for scheme in SECURITY_SCHEMES]
            operation["description"] += f"\n\nNeeds {KEYS_BY_ROLE[route.role]}."
            if route.takes_gallery:
                operation["parameters"] = [GALLERY_PARAMETER, *operation.get("parameters", [])]
    return document


def _name_bodies(operation: dict[str, Any], schemas: dict[str, Any]) -> None:
    """Move each form's schema to the components, so that a generated class has its plain name."""
    for media in operation.get("requestBody", {}).get("content", {}).values():
        if name := media["schema"].get("title"):
            schemas[name] = media["schema"]
            media["schema"] = {"$ref": f"#/components/schemas/{name}"}


def _describe_files_as_bytes(operation: dict[str, Any]) -> None:
    """Name the one binary media type that every client generator knows.

    Given only `image/jpeg`, openapi-python-client takes the answer for an error in JSON.
    """
    for response in operation["responses"].values():
        for media in list(response.get("content", {}).values()):
            if media.get("schema") == BINARY:
                response["content"][OCTET_STREAM] = media
    # An upload is judged by its content, so its media type makes no difference to the server.
    uploads = operation.get("requestBody", {}).get("content", {})
    if "image/*" in uploads:
        uploads[OCTET_STREAM] = uploads.pop("image/*")
