"""What every writer is given and what it gives back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from storyreel_models.backbone import whole
from storyreel_models.retrieval.retriever import Evidence
from storyreel_models.story import Progress
from storyreel_models.vectors import Vectors


@dataclass(frozen=True, slots=True)
class Moment:
    """A clip or a photo."""

    features: Vectors
    """The backbone's, for the picture that is shown with the sentence."""
    evidence: Evidence
    time_s: float = 0.0
    """When the picture is shown, in a video."""
    sets_the_scene: bool = False
    """Whether a video begins here, or moves to a place that it has not shown before."""
    needed_merit: float = -math.inf
    """A clip is left untold rather than given a sentence of less."""
    is_fleeting: bool = False
    """Whether it is an odd moment that nobody would find again in so long a video."""

    @property
    def vector(self) -> Vectors:
        return whole(self.features)


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    evidence: tuple[str, ...]


class Writer(Protocol):
    def write(self, moments: Sequence[Moment], progress: Progress) -> dict[int, Line]:
        """By the moment's number, in order. Every photo gets a line, and at least one clip does."""
