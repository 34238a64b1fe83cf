"""What every writer is given and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from storyreel_models.media.picture import Picture
from storyreel_models.retrieval.retriever import Evidence
from storyreel_models.story import Progress
from storyreel_models.vectors import Vectors


@dataclass(frozen=True, slots=True)
class Moment:
    """A clip or a photo."""

    picture: Picture
    vectors: Vectors
    """The backbone's, for the frames that a sentence is checked against. The first is `picture`'s."""
    evidence: Evidence
    time_s: float = 0.0
    """When `picture` is shown, in a video."""


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    evidence: tuple[str, ...]


class Writer(Protocol):
    def write(self, moments: Sequence[Moment], progress: Progress) -> list[Line]:
        """One line a moment, in order."""
