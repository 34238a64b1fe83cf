"""A video as the networks see it: a vector for each sampled frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storyreel_models.media.sampling import frame_budget
from storyreel_models.vectors import Vectors


@dataclass(frozen=True, slots=True)
class Timeline:
    times_s: NDArray[np.float64]
    """Ascending, and not evenly spaced: frames are denser where the picture changes."""
    vectors: Vectors
    duration_s: float

    @property
    def edges_s(self) -> NDArray[np.float64]:
        """One more than there are frames: frame n stands for the time from edge n to edge n + 1."""
        # A long gap means that the frames in it were dropped for looking like the one before.
        step_s = self.duration_s / frame_budget(self.duration_s)
        between = self.times_s[1:] - np.minimum(np.diff(self.times_s), step_s) / 2
        return np.concatenate([[0.0], between, [max(self.duration_s, self.times_s[-1])]])


@dataclass(frozen=True, slots=True)
class Clip:
    start_s: float
    end_s: float
    frames: tuple[int, ...]
    """The rows of the timeline that the clip is told from, in order."""
    stands_out: bool = False
    """Whether it holds a brief moment unlike the rest of the video."""
