"""The JSON documents that the API takes."""

import unicodedata
from collections import Counter
from typing import Annotated, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from storyreel.api.queries import Label, Parameters
from storyreel.store.records import Correction, SentenceEdit

MAX_TITLE_LENGTH = 200
MAX_SENTENCE_LENGTH = 1000
MAX_PATH_LENGTH = 1000


def _as_one_line(text: str) -> str:
    line = " ".join(text.split())
    categories = set(map(unicodedata.category, line))
    if categories <= {"Cf", "Zs"}:  # Such as a space of no width, which pasting leaves behind.
        raise ValueError("it cannot be empty")
    if "Cc" in categories:
        raise ValueError("it cannot hold control characters")
    return line


Line = Annotated[str, Field(max_length=MAX_SENTENCE_LENGTH), AfterValidator(_as_one_line)]
Title = Annotated[str, Field(max_length=MAX_TITLE_LENGTH), AfterValidator(_as_one_line)]


class Body(Parameters):
    model_config = ConfigDict(strict=True)  # Or `true` would pass for position 1.


class SentenceChange(Body):
    """It may be a story's own sentence, with its text edited."""

    position: int | None = Field(default=None, ge=0, examples=[0])
    """From 0. By default, this item's place in the list."""
    text: Line = Field(examples=["Mia blows out five candles."])
    start_s: float | None = None
    """If given it must be the sentence's own, as must `end_s` and `photo_index`."""
    end_s: float | None = None
    photo_index: int | None = None
    evidence: list[str] | None = None
    """Ignored, as are `thumbnail_url` and `corrected`."""
    thumbnail_url: str | None = None
    corrected: bool | None = None

    def edit(self, place: int) -> SentenceEdit:
        position = place if self.position is None else self.position
        return SentenceEdit(position, self.text, self.start_s, self.end_s, self.photo_index)


class StoryChange(Body):
    """What is left out, or null, stays as it is."""

    title: Title | None = Field(default=None, examples=["Mia's fifth birthday"])
    event_type: Label | None = Field(default=None, examples=["birthday"])
    """One of /v1/events, in any letter case."""
    sentences: list[SentenceChange] | None = Field(
        default=None, examples=[[{"position": 0, "text": "Mia blows out five candles."}]]
    )

    def correction(self) -> Correction:
        edits = [change.edit(place) for place, change in enumerate(self.sentences or [])]
        return Correction(self.title, self.event_type, edits)

    @model_validator(mode="after")
    def _names_each_sentence_once(self) -> Self:
        for position, count in Counter(edit.position for edit in self.correction().sentences).items():
            if count > 1:
                raise ValueError(f"it corrects sentence {position} more than once")
        return self


class ArchivePath(Body):
    path: str = Field(max_length=MAX_PATH_LENGTH, pattern=r"^[^\x00]+$", examples=["/mnt/videos/party.mp4"])
    """As the server sees it, below a folder in its STORYREEL_ARCHIVE_DIRS."""
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-f]{64}$", examples=[None])
    """If given, any other file is refused. One path on two machines can be two files."""
