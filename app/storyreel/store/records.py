"""The values that go into the store and come out of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path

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
class ArchivedFile:
    """A file in an archive, as it was when it was seen."""

    path: Path
    size_bytes: int
    modified_ns: int


@dataclass(frozen=True, slots=True)
class Submission:
    """Files that are safe on disk, and how to tell them."""

    kind: Kind
    options: Options
    media_folder: str | None
    files: tuple[UploadedFile, ...]
    archived: tuple[ArchivedFile, ...] = ()
    """Copies of the video, which are read where they lie if there is no media folder."""


@dataclass(frozen=True, slots=True)
class SentenceEdit:
    position: int
    text: str
    start_s: float | None = None
    """With the next two, which sentence its sender had in view, where they say."""
    end_s: float | None = None
    photo_index: int | None = None


@dataclass(frozen=True, slots=True)
class Correction:
    title: str | None = None
    event_type: str | None = None
    sentences: Sequence[SentenceEdit] = ()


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
    corrected: bool


@dataclass(frozen=True, slots=True)
class Standing:
    status: Status
    progress: float
    eta_s: float | None


@dataclass(frozen=True, slots=True)
class StoredStory(Standing):
    id: str
    kind: Kind
    title: str | None
    event_type: str | None
    event_score: float | None
    activity: str | None
    sentences: list[StoredSentence]
    corrected: bool
    files: list[UploadedFile]
    has_originals: bool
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
    sha256: str | None = None
    created_after: datetime | None = None
    created_before: datetime | None = None
    captured_after: date | None = None
    captured_before: date | None = None


@dataclass(frozen=True, slots=True)
class Page:
    stories: list[StoredStory]
    next_cursor: str | None
