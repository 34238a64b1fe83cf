"""What can go wrong, in words that name the cause and the cure."""

from typing import ClassVar


class StoryreelError(Exception):
    """An error whose message is fit to show to a user. `code` is stable, for programs."""

    code: ClassVar[str] = "error"


class UnreadableMediaError(StoryreelError):
    code = "unreadable_media"


class MediaLimitError(StoryreelError):
    """Too long, too many pixels or too many photos."""

    code = "media_over_limit"


class NothingVisibleError(StoryreelError):
    code = "nothing_visible"


class InvalidOptionError(StoryreelError):
    code = "invalid_option"


class BundleError(StoryreelError):
    """A weights folder is missing, damaged, or built for other models."""

    code = "bad_bundle"


class ModelDownloadError(StoryreelError):
    code = "model_download_failed"


class BadDataError(StoryreelError):
    """A file of sentences or training data cannot be used."""

    code = "bad_data"
