"""The values that go into the store and come out of it."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from storyreel_models.story import Kind, Options


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


UNFINISHED = (Status.QUEUED, Status.RUNNING)


@dataclass(frozen=True, slots=True)
class UploadedFile:
    name: str
    size_bytes: int
    sha256: str


@dataclass(frozen=True, slots=True)
class Submission:
    """Files that are safe on disk, and how to tell them."""

    kind: Kind
    options: Options
    media_folder: str
    files: tuple[UploadedFile, ...]


@dataclass(frozen=True, slots=True)
class Job:
    story_id: str
    attempt: int
    """1 the first time, and one more after each crash."""
    submission: Submission


@dataclass(frozen=True, slots=True)
class Failure:
    code: str
    detail: str


@dataclass(frozen=True, slots=True)
class StoredSentence:
    text: str
    evidence: list[str]
    start_s: float | None
    end_s: float | None
    photo_index: int | None


@dataclass(frozen=True, slots=True)
class StoredStory:
    id: str
    kind: Kind
    status: Status
    progress: float
    title: str | None
    event_type: str | None
    event_score: float | None
    activity: str | None
    sentences: list[StoredSentence]
    files: list[UploadedFile]
    duration_s: float | None
    captured_at: datetime | None
    created_at: datetime
    finished_at: datetime | None
    writer: str
    model_version: str
    warnings: list[str]
    failure: Failure | None


@dataclass(frozen=True, slots=True)
class Filters:
    """A story must pass all that are set. A range includes its `after` and excludes its `before`."""

    event_type: str | None = None
    activity: str | None = None
    kind: Kind | None = None
    status: Status | None = None
    q: str | None = None
    created_after: datetime | None = None
    created_before: datetime | None = None
    captured_after: date | None = None
    captured_before: date | None = None


@dataclass(frozen=True, slots=True)
class Page:
    stories: list[StoredStory]
    next_cursor: str | None
