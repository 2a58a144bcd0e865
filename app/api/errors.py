"""Turns every failure into one status, code and message. A bug stays a 500."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi.exceptions import RequestValidationError, WebSocketRequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.types import Scope

from app.error_codes import STATUSES
from app.resources import MEGABYTE
from app.service import errors as service_errors
from model import errors as model_errors
from model.options import FACE_CHOICE_PATTERN
from storage import errors as storage_errors

Form = TypeVar("Form", bound=BaseModel)

EXPECTED = (service_errors.ServiceError, model_errors.ModelError, storage_errors.StorageError)

log = logging.getLogger(__name__)


class ApiError(HTTPException):
    """An error to send to the client. `details` are further members of its JSON body."""

    def __init__(self, code: str, message: str, status: int = 0, **details: Any) -> None:
        status = status or STATUSES.get(code, 400)  # CompreFace's own codes are all 400
        super().__init__(status, message)
        self.code, self.details = code, details
        self.headers: Mapping[str, str] = {
            401: {"WWW-Authenticate": "Bearer"},
            408: {"Connection": "close"},
            503: {"Retry-After": "1"},
        }.get(status, {})

    def response(self) -> JSONResponse:
        body = {"code": self.code, "message": self.detail, **self.details}
        return JSONResponse(body, self.status_code, self.headers)


def busy(cause: str) -> ApiError:
    return ApiError("busy", f"{cause} Try again in a moment.")


def too_large(what: str, limit: int, remedy: str = "Send less.") -> ApiError:
    return ApiError("too_large", f"{what} may take {limit / MEGABYTE:g} MB at most. {remedy}")


def too_many_files(limit: int) -> ApiError:
    return ApiError("too_many_files", f"Send {limit} images a request at most.")


def invalid(message: str) -> ApiError:
    return ApiError("invalid_request", message)


def api_error_for(error: Exception, scope: Scope) -> ApiError:
    """Translate an error for the client, note its code for the log, and log a server's fault."""
    answer = translate(error)
    scope["state"]["code"] = answer.code
    fields = {"request_id": scope["state"]["request_id"]}
    if answer.code == "internal_error":
        log.error("bug", exc_info=error, extra={"fields": fields})
    elif answer.status_code >= 500 and isinstance(error, storage_errors.StorageError):
        log.error("storage failed", extra={"fields": fields | {"problem": str(error)}})
    return answer


def translate(error: Exception) -> ApiError:
    """Return the error as the client is to see it. An unexpected one becomes `internal_error`."""
    if isinstance(error, ApiError):
        return error
    if isinstance(error, model_errors.UnusablePhoto) and error.boxes:
        return ApiError(error.code, str(error), boxes=[vars(box) for box in error.boxes])
    if isinstance(error, EXPECTED):
        return ApiError(error.code, str(error))
    if isinstance(error, RequestValidationError | WebSocketRequestValidationError):
        return _invalid_fields(error.errors())
    if isinstance(error, HTTPException) and error.status_code in (404, 405):  # from the router
        status = HTTPStatus(error.status_code)
        message = f"{status.phrase}. /docs lists the routes."
        answer = ApiError("not_found" if status == 404 else "method_not_allowed", message)
        answer.headers = error.headers or {}
        return answer
    message = "This is a bug. The server's log has it under the X-Request-ID."
    return ApiError("internal_error", message)


def validated(form: type[Form], fields: object) -> Form:
    """Check a request's fields against a model. A bare ValidationError would count as a bug."""
    try:
        return form.model_validate(fields)
    except ValidationError as error:
        raise _invalid_fields([{**e, "loc": ("body", *e["loc"])} for e in error.errors()]) from None


def _invalid_fields(problems: Sequence[Mapping[str, Any]]) -> ApiError:
    return invalid(" ".join(map(_describe, problems[:5])))


def _describe(problem: Mapping[str, Any]) -> str:
    name = ".".join(str(step)[:64] for step in problem["loc"][1:])
    if not name:
        return "The body must be a JSON object, sent with Content-Type: application/json."
    if problem.get("ctx", {}).get("pattern") == FACE_CHOICE_PATTERN:
        return f"`{name}` must be auto, largest, center or an index, 0 being the largest face."
    return f"`{name}`: {problem['msg']}."
