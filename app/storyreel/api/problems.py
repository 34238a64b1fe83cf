"""Answers every error with a problem document."""

import logging
from collections.abc import Mapping
from http import HTTPMethod, HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.routing import Match

from storyreel import errors
from storyreel.api.statuses import Problem
from storyreel.store.database import OUTAGES
from storyreel_models.errors import InvalidOptionError, StoryreelError

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
NOT_JSON = "The body is not a JSON object. Send one in UTF-8, with `Content-Type: application/json`."
MAX_FAULTS_SHOWN = 5
MAX_ECHO_LENGTH = 80

HEADERS_BY_CODE = {
    errors.UnauthorizedError.code: {"WWW-Authenticate": "Bearer"},
    errors.QueueFullError.code: {"Retry-After": "30"},
    errors.UnavailableError.code: {"Retry-After": "5"},
}


def problem_response(problem: Problem, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse(problem.model_dump(), problem.status, headers, MEDIA_TYPE)


def error_response(error: StoryreelError) -> JSONResponse:
    return problem_response(Problem.of(error.code, str(error)), HEADERS_BY_CODE.get(error.code))


async def _on_our_error(request: Request, error: StoryreelError) -> JSONResponse:
    return error_response(error)


async def _on_invalid_parameter(request: Request, error: RequestValidationError) -> JSONResponse:
    detail = " ".join(map(_described, error.errors()[:MAX_FAULTS_SHOWN]))
    # JSON can spell half of a character, which UTF-8 cannot.
    return error_response(InvalidOptionError(detail.encode(errors="replace").decode()))


def _described(fault: Mapping[str, Any]) -> str:
    name = ".".join(map(str, fault["loc"][1:]))[:MAX_ECHO_LENGTH]
    reason = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "json_invalid" or (not name and fault["type"] != "value_error"):
        return NOT_JSON
    if fault["type"] == "extra_forbidden":
        reason = "No such parameter; /docs lists them"
    if fault["type"] == "missing" or not name:
        return f"{name or 'The body'}: {reason}."
    return f"{name}={repr(fault['input'])[:MAX_ECHO_LENGTH]}: {reason}."


async def _on_routing_error(request: Request, error: HTTPException) -> JSONResponse:
    if error.status_code == HTTPStatus.BAD_REQUEST:
        return error_response(InvalidOptionError(NOT_JSON))
    if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return error_response(errors.UploadTooLargeError("The body is too large for this call. Send less."))
    detail = f"There is no {request.method} {request.scope['path']}. /docs lists the calls."
    code = HTTPStatus(error.status_code).name.lower()
    allowed = _allowed_methods(request) if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED else None
    return problem_response(
        Problem.of(code, detail, error.status_code), {"Allow": allowed} if allowed else None
    )


def _allowed_methods(request: Request) -> str:
    """The router names only those of the first route with this path."""
    asked = {"type": "http", "path": request.scope["path"], "headers": []}
    return ", ".join(
        method
        for method in HTTPMethod
        if any(route.matches(asked | {"method": method})[0] is Match.FULL for route in request.app.routes)
    )


async def _on_database_error(request: Request, error: Exception) -> JSONResponse:
    logger.error("The database failed: %s", error.__cause__ or error)
    return error_response(errors.UnavailableError("The database cannot be used just now. Try again later."))


async def _on_fault(request: Request, error: Exception) -> JSONResponse:
    return error_response(errors.InternalError())


HANDLERS = {
    StoryreelError: _on_our_error,
    RequestValidationError: _on_invalid_parameter,
    HTTPException: _on_routing_error,
    **dict.fromkeys(OUTAGES, _on_database_error),
    Exception: _on_fault,
}

DOCUMENTED: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": meaning,
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for statuses, meaning in {"4XX": "The request is refused.", "5XX": "The server could not do it."}.items()
}
"""The error responses of every call, for OpenAPI."""
