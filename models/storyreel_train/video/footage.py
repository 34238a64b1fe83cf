"""What the stages learn from and are measured on: frames' vectors beside people's sentences."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np

from storyreel_models.timeline import Clip, Timeline
from storyreel_models.vectors import Vectors
from storyreel_train.datasets.timed import TimedSentence, TimedStory


class Kind(StrEnum):
    """Every figure is labelled with the kind of data that it was measured on."""

    REAL = "real videos"
    CAPTIONED = "real clips and photos"
    JOINED = "joined videos"
    STAND_IN = "stand-ins"


@dataclass(frozen=True, slots=True)
class Origin:
    path: Path
    time_s: float


@dataclass(frozen=True, slots=True, eq=False)
class Footage:
    """A captioned clip or photo is footage whose stories have one sentence each."""

    name: str
    kind: Kind
    timeline: Timeline
    stories: tuple[TimedStory, ...]
    origins: tuple[Origin, ...] = ()
    """Where each frame can be seen. Stand-ins have no pictures."""

    def clips(self, story: TimedStory) -> list[Clip]:
        """The clip of each sentence: the frames in its span, or else the nearest one."""
        return [self._clip(sentence) for sentence in story.sentences]

    def frames(self, clips: list[Clip]) -> list[Vectors]:
        return [self.timeline.vectors[list(clip.frames)] for clip in clips]

    def _clip(self, sentence: TimedSentence) -> Clip:
        times_s = self.timeline.times_s
        distances_s = np.maximum(sentence.start_s - times_s, times_s - sentence.end_s).clip(0)
        rows = np.flatnonzero(distances_s == distances_s.min())
        return Clip(sentence.start_s, sentence.end_s, tuple(rows.tolist()))
