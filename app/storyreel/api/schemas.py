"""The documents that the API answers with."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from storyreel.api.statuses import Problem
from storyreel.store.records import Standing, Status, StoredStory
from storyreel_models.story import Kind, Stage, stage_at


class Document(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ToldSentence(Document):
    text: str = Field(examples=["Children gather around a table in the garden."])
    start_s: float | None = Field(examples=[12.0])
    """Seconds as a player shows them. Null for photos."""
    end_s: float | None = Field(examples=[31.5])
    photo_index: int | None = Field(examples=[None])
    """The photo's place in the order sent, from 0. Null for video."""
    evidence: list[str] = Field(examples=[["Children sit around a party table."]])
    """The retrieved sentences that this one rests on."""


class Telling(Document):
    """What a story says, whether or not it is stored."""

    kind: Kind
    title: str | None = Field(examples=["A birthday in the garden"])
    event_type: str | None = Field(examples=["birthday"])
    event_score: float | None = Field(examples=[0.93])
    """How sure the event type is, from 0 to 1."""
    activity: str | None = Field(examples=[None])
    """A finer kind than the event type, such as which sport."""
    text: str = Field(examples=["Children gather around a table in the garden."])
    sentences: Sequence[ToldSentence]
    duration_s: float | None = Field(examples=[755.0])
    captured_at: datetime | None = Field(examples=["2026-06-14T15:02:11+02:00"])
    """By the camera's clock, with an offset only where the file gives one."""
    writer: str = Field(examples=["evidence"])
    model_version: str = Field(examples=["1"])
    warnings: list[str] = Field(examples=[[]])


class Sentence(ToldSentence):
    thumbnail_url: str = Field(examples=["/v1/stories/01JGK3W5Q8X2M7T9B4C6D1E0FH/thumbnails/0"])
    corrected: bool = Field(examples=[False])
    """Whether a person wrote this text."""


class File(Document):
    name: str = Field(examples=["party.mp4"])
    size_bytes: int = Field(examples=[755_000_000])
    sha256: str = Field(examples=["9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"])
    url: str | None = Field(examples=["/v1/stories/01JGK3W5Q8X2M7T9B4C6D1E0FH/files/0"])
    """The original. Null if it is not kept."""


class Identity(Document):
    id: str = Field(examples=["01JGK3W5Q8X2M7T9B4C6D1E0FH"])


class Progress(Document):
    status: Status = Field(examples=["done"])
    progress: float = Field(examples=[1.0])
    stage: Stage | None = Field(examples=[None])
    """Null unless the story is running."""
    eta_s: float | None = Field(examples=[None])
    """The seconds that a running story is expected to take yet. Null until that can be said."""

    @staticmethod
    def at(standing: Standing) -> "Progress":
        stage = stage_at(standing.progress) if standing.status is Status.RUNNING else None
        return Progress(status=standing.status, progress=standing.progress, stage=stage, eta_s=standing.eta_s)


class Story(Telling, Progress, Identity):
    """Until it is first `done`, a story has no title, event type or sentences."""

    sentences: Sequence[Sentence]
    corrected: bool = Field(examples=[False])
    """Whether a person corrected the title, the event type or a sentence."""
    files: list[File]
    created_at: datetime = Field(examples=["2027-01-02T10:00:00Z"])
    finished_at: datetime | None = Field(examples=["2027-01-02T10:00:20Z"])
    error: Problem | None = Field(examples=[None])
    """Why the story failed or, if it is `done`, why the last try to tell it again did."""

    @classmethod
    def of(cls, story: StoredStory) -> "Story":
        fields = asdict(story) | dict(Progress.at(story))
        for position, sentence in enumerate(fields["sentences"]):
            sentence["thumbnail_url"] = f"{story_url(story.id)}/thumbnails/{position}"
        for position, file in enumerate(fields["files"]):
            file["url"] = f"{story_url(story.id)}/files/{position}" if story.has_originals else None
        text = " ".join(sentence.text for sentence in story.sentences)
        error = story.failure and Problem.of(story.failure.code, story.failure.detail)
        return cls.model_validate(fields | {"text": text, "error": error})


class StoryPage(Document):
    items: list[Story]
    next_cursor: str | None = Field(examples=[None])
    """Send it as `cursor`, with the same filters, for the next page. Null on the last."""


class Moment(Document):
    story_id: str = Field(examples=["01JGK3W5Q8X2M7T9B4C6D1E0FH"])
    title: str = Field(examples=["A birthday in the garden"])
    text: str = Field(examples=["Children gather around a table in the garden."])
    """The story's sentence at that moment, which need not mention what was found."""
    time_s: float | None = Field(examples=[24.0])
    """When the frame that matches best is shown. Null for photos."""
    start_s: float | None = Field(examples=[20.5])
    """The stretch around that frame that also matches."""
    end_s: float | None = Field(examples=[27.5])
    photo_index: int | None = Field(examples=[None])
    score: float = Field(examples=[0.93])
    """From 0 to 1. It orders the hits of one search, and is not a probability."""
    thumbnail_url: str = Field(examples=["/v1/stories/01JGK3W5Q8X2M7T9B4C6D1E0FH/frame?time_s=24.0"])


class MomentList(Document):
    items: list[Moment]
    """Best first."""


class Event(Document):
    event_type: str = Field(examples=["birthday"])
    count: int = Field(examples=[3])


class EventList(Document):
    items: list[Event]


class LibraryIdentity(Document):
    id: str = Field(pattern=r"^[0-9A-Z]{26}$", examples=["01JGK0A7M3V9R2T6X4B8C5D1EF"])
    """It stays with the database, at any address and through a restore."""


class Health(Document):
    status: str = Field(examples=["ok"])


def story_url(story_id: str) -> str:
    return f"/v1/stories/{story_id}"
