"""What goes into the storyteller and what comes out. Importing this loads no model library."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from storyreel_models.vectors import Vectors

MAX_PHOTOS = 50
MAX_SENTENCES = 50

Progress = Callable[[float], None]
"""Told the fraction done, from 0 to 1, many times a story. It cancels the work by raising."""


def ignore_progress(fraction: float) -> None:
    """A `Progress` for callers that do not watch."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of a step that takes the whole from `start` to `end`."""
    return lambda fraction: progress(start + (end - start) * fraction)


def never_backwards(progress: Progress) -> Progress:
    """Holds still while a step is done again, as a decoder's is after a crash."""
    reached = 0.0

    def report(fraction: float) -> None:
        nonlocal reached
        reached = max(reached, fraction)
        progress(reached)

    return report


class Stage(StrEnum):
    WATCHING = "watching"
    CHOOSING = "choosing"
    WRITING = "writing"


WATCHED, CHOSEN = 0.6, 0.7
"""The fractions done when the pictures are read and embedded, and when the moments and evidence are found."""


def stage_at(fraction: float) -> Stage:
    return Stage.WATCHING if fraction < WATCHED else Stage.CHOOSING if fraction < CHOSEN else Stage.WRITING


class Kind(StrEnum):
    VIDEO = "video"
    PHOTOS = "photos"


class WriterName(StrEnum):
    EVIDENCE = "evidence"
    RETRIEVE = "retrieve"
    SEQ2SEQ = "seq2seq"


WRITERS = {
    Kind.VIDEO: (WriterName.EVIDENCE, WriterName.RETRIEVE),
    Kind.PHOTOS: (WriterName.RETRIEVE, WriterName.EVIDENCE, WriterName.SEQ2SEQ),
}
"""The writers for each kind of story. The first is its default: the one measured to be truest."""


@dataclass(frozen=True, slots=True)
class MediaFile:
    path: Path
    name: str
    """What the user calls the file, for messages. Never a path."""


@dataclass(frozen=True, slots=True)
class Options:
    writer: WriterName
    sentences: int | None = None
    """About how many sentences to tell a video in. By default the video decides."""


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    evidence: tuple[str, ...]
    thumbnail_jpeg: bytes
    start_s: float | None = None
    end_s: float | None = None
    photo_index: int | None = None


@dataclass(frozen=True, slots=True)
class Story:
    title: str
    event_type: str
    event_score: float
    activity: str | None
    sentences: tuple[Sentence, ...]
    embeddings: Vectors
    """The backbone's vector for each sampled frame, or for each photo in order."""
    frame_times_s: tuple[float, ...] = ()
    """When each row of `embeddings` is shown. Empty for photos."""
    duration_s: float | None = None
    captured_at: datetime | None = None
    warnings: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)
