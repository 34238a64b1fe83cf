"""Which of a story's sentences, or frames, is on show at a time."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def positions_at(starts: ArrayLike, times: ArrayLike) -> NDArray[np.intp]:
    """For each time, the last that has started by then, or else the first."""
    return np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)
