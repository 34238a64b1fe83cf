"""What can go wrong in the service, beside what can go wrong with a file."""

from storyreel_models.errors import StoryreelError


class StartupError(StoryreelError):
    code = "cannot_start"


class NotFoundError(StoryreelError):
    code = "not_found"


class UnauthorizedError(StoryreelError):
    code = "unauthorized"


class ForeignRequestError(StoryreelError):
    """A request that a server without a key cannot trust to be its own user's."""

    code = "foreign_request"


class OutsideArchiveError(StoryreelError):
    code = "outside_archive"


class OriginalGoneError(StoryreelError):
    """A story's video or photo was not kept, or is no longer where and as it was."""

    code = "original_gone"


class DifferentFileError(StoryreelError):
    code = "different_file"


class RangeError(StoryreelError):
    code = "range_not_satisfiable"


class StoryUnfinishedError(StoryreelError):
    code = "story_unfinished"


class BadUploadError(StoryreelError):
    code = "bad_upload"


class UploadTooLargeError(StoryreelError):
    code = "upload_too_large"


class UploadStalledError(StoryreelError):
    code = "upload_stalled"


class DiskFullError(StoryreelError):
    code = "disk_full"

    def __init__(self) -> None:
        super().__init__("The server's disk is full. Free some space, then send it again.")


class QueueFullError(StoryreelError):
    code = "queue_full"


class UnavailableError(StoryreelError):
    code = "unavailable"


class InternalError(StoryreelError):
    code = "internal_error"

    def __init__(self, detail: str = "Something went wrong in the server. Its log has the cause.") -> None:
        super().__init__(detail)
