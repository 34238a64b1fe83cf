"""An error as an RFC 9457 problem document. This file alone knows the errors' status codes."""

from http import HTTPStatus

from pydantic import BaseModel, Field

from storyreel import errors
from storyreel_models import errors as model_errors

# By code rather than by class, since a failed story keeps only its error's code.
STATUS_BY_CODE = {
    errors.UnauthorizedError.code: 401,
    errors.ForeignRequestError.code: 403,
    errors.OutsideArchiveError.code: 403,
    errors.NotFoundError.code: 404,
    errors.UploadStalledError.code: 408,
    errors.DifferentFileError.code: 409,
    errors.OriginalGoneError.code: 409,
    errors.StoryUnfinishedError.code: 409,
    errors.UploadTooLargeError.code: 413,
    errors.RangeError.code: 416,
    errors.BadUploadError.code: 422,
    model_errors.InvalidOptionError.code: 422,
    model_errors.MediaLimitError.code: 422,
    model_errors.NothingVisibleError.code: 422,
    model_errors.UnreadableMediaError.code: 422,
    errors.QueueFullError.code: 429,
    errors.UnavailableError.code: 503,
    errors.DiskFullError.code: 507,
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
