"""Every error as an RFC 9457 problem document. This file alone knows their status codes."""

import logging
from collections.abc import Mapping
from http import HTTPMethod, HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.routing import Match

from storyreel import errors
from storyreel.store.database import OUTAGES
from storyreel_models import errors as model_errors
from storyreel_models.errors import InvalidOptionError, StoryreelError

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

# By code rather than by class, since a failed story keeps only its error's code.
STATUS_BY_CODE = {
    errors.UnauthorizedError.code: 401,
    errors.ForeignRequestError.code: 403,
    errors.NotFoundError.code: 404,
    errors.UploadStalledError.code: 408,
    errors.UploadTooLargeError.code: 413,
    errors.BadUploadError.code: 422,
    model_errors.InvalidOptionError.code: 422,
    model_errors.MediaLimitError.code: 422,
    model_errors.NothingVisibleError.code: 422,
    model_errors.UnreadableMediaError.code: 422,
    errors.QueueFullError.code: 429,
    errors.UnavailableError.code: 503,
    errors.DiskFullError.code: 507,
}
HEADERS_BY_CODE = {
    errors.UnauthorizedError.code: {"WWW-Authenticate": "Bearer"},
    errors.QueueFullError.code: {"Retry-After": "30"},
    errors.UnavailableError.code: {"Retry-After": "5"},
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    code: str = Field(description="Stable, for programs.", examples=["unreadable_media"])
    detail: str = Field(description="The cause and the cure.", examples=["notes.txt is not a video."])

    @classmethod
    def of(cls, code: str, detail: str, status: int | None = None) -> "Problem":
        status = status or STATUS_BY_CODE.get(code, 500)
        return cls(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)

    def response(self, headers: Mapping[str, str] | None = None) -> JSONResponse:
        return JSONResponse(self.model_dump(), self.status, headers, MEDIA_TYPE)


def error_response(error: StoryreelError) -> JSONResponse:
    return Problem.of(error.code, str(error)).response(HEADERS_BY_CODE.get(error.code))


async def _on_our_error(request: Request, error: StoryreelError) -> JSONResponse:
    return error_response(error)


async def _on_invalid_parameter(request: Request, error: RequestValidationError) -> JSONResponse:
    faults = (f"{fault['loc'][-1]}={fault['input']!r}: {_reason(fault)}." for fault in error.errors())
    return error_response(InvalidOptionError(" ".join(faults)))


def _reason(fault: Mapping[str, Any]) -> str:
    return "No such parameter; /docs lists them" if fault["type"] == "extra_forbidden" else fault["msg"]


async def _on_routing_error(request: Request, error: HTTPException) -> JSONResponse:
    detail = f"There is no {request.method} {request.scope['path']}. /docs lists the calls."
    code = HTTPStatus(error.status_code).name.lower()
    allowed = _allowed_methods(request) if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED else None
    return Problem.of(code, detail, error.status_code).response({"Allow": allowed} if allowed else None)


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
