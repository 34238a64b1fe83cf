"""The labels in `labels/`: sentences written for pictures, judged against them or rated, and event types."""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

from pydantic import BaseModel, Field

from storyreel_models.media.photos import read_photo
from storyreel_models.media.picture import Picture
from storyreel_models.media.video import Video
from storyreel_models.story import MediaFile
from storyreel_train.datasets.splits import Split

MOST_INTEREST = 3


class Grade(IntEnum):
    FALSE = 0
    TRUE = 1
    SPECIFIC = 2


class Written(BaseModel):
    main: str
    other: str
    plain: str | None = None
    opening: str | None = None
    told: str | None = None


class JudgedDraft(BaseModel):
    grade: Grade
    log_chances: list[float]


class LabelledPicture(BaseModel):
    file: str
    """Below the folder of data."""
    time_s: float | None = None
    split: Split
    written: Written | None = None
    judged: dict[str, Grade] = {}
    drafts: dict[str, JudgedDraft] = {}
    """What the trained writer said of a picture that it was not trained on."""


class RatedSentence(BaseModel):
    text: str
    interest: int = Field(ge=0, le=MOST_INTEREST)
    """Filler, a place or a vague doing, an activity or a sight, or one concrete thing that happens."""


class LabelledEvent(BaseModel):
    files: list[str]
    """One video, or photos."""
    split: Split
    event_type: str


def read_pictures(data: Path, labels: Sequence[LabelledPicture]) -> list[Picture]:
    """Each video is opened once."""
    times_s: dict[str, set[float]] = defaultdict(set)
    pictures: dict[tuple[str, float | None], Picture] = {}
    for label in labels:
        if label.time_s is None:
            pictures[label.file, None] = read_photo(MediaFile(data / label.file, label.file)).picture
        else:
            times_s[label.file].add(label.time_s)
    for file, wanted_s in times_s.items():
        with Video(MediaFile(data / file, file)) as video:
            frames = list(video.frames_at(sorted(wanted_s)))
        for time_s in wanted_s:
            distances_s = [abs(frame.time_s - time_s) for frame in frames]
            pictures[file, time_s] = frames[distances_s.index(min(distances_s))].picture
    return [pictures[label.file, label.time_s] for label in labels]
