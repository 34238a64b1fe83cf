"""A video cut into stretches that cover it, by the backbone's vectors alone. The Narrator works inside them."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from storyreel_models.nets.narrator import candidates
from storyreel_models.timeline import Timeline
from storyreel_models.vectors import Vectors, unit

SAME = 0.82
"""Two frames with this cosine show the same thing. Neighbours in real footage have a median of 0.83."""
RELATED = 0.75
"""Frames of unrelated videos reach this cosine once in a hundred times."""
CUES = 5
_COSINE_SPREAD = 0.1


def cut(vectors: Vectors, count: int, *, exactly: bool) -> list[range]:
    """The rows of at most `count` stretches. Only when asked for `exactly` that many is one thing split."""
    changes = np.flatnonzero(candidates(vectors, np.ones(len(vectors), dtype=np.bool_), SAME))
    starts = np.arange(len(vectors)) if exactly else changes
    edges = _edges_of_standouts(vectors, changes, count // 3)
    while len(starts) > count:
        costs = _joining_costs(vectors, starts)
        starts = np.delete(starts, 1 + np.lexsort((costs, np.isin(starts[1:], edges)))[0])
    return [range(start, end) for start, end in pairwise([*starts, len(vectors)])]


def centre_of(vectors: Vectors, stretch: range) -> int:
    """The row of the frame most like the stretch as a whole."""
    return stretch[int((vectors[stretch] @ vectors[stretch].sum(axis=0)).argmax())]


def cues(timeline: Timeline, stretches: list[range]) -> Vectors:
    """(frames, CUES): how each frame stands among the others, whatever it shows. Each spreads by about 1."""
    vectors, times_s = timeline.vectors, np.diff(timeline.edges_s)
    cosines = vectors @ vectors.T
    central, repeated = np.zeros((2, len(vectors)))
    for stretch in stretches:
        likeness = cosines[np.ix_(stretch, stretch)].mean(axis=1)
        central[stretch] = likeness - likeness.max()
        repeated[stretch] = cosines[stretch, : stretch.start].max(axis=1, initial=RELATED) - SAME
    typical = cosines.mean(axis=1) - cosines.mean()
    on_show_s = (cosines >= SAME) @ times_s
    lasting = np.log((on_show_s + 1) / (timeline.duration_s / len(stretches) + 1))
    # The centres of stretches differ from other frames by a few hundredths.
    scaled = np.stack([3 * central, repeated, typical], axis=1) / _COSINE_SPREAD
    return np.column_stack([scaled, lasting / 2, np.ones(len(vectors))]).astype(np.float32)


def _joining_costs(vectors: Vectors, starts: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each two neighbours. Length counts for little, so that short moments are not the first to go."""
    means, sizes = unit(np.add.reduceat(vectors, starts)), np.diff(starts, append=len(vectors))
    weights = np.sqrt(sizes[:-1] * sizes[1:] / (sizes[:-1] + sizes[1:]))
    costs: NDArray[np.float64] = weights * (1 - (means[:-1] * means[1:]).sum(axis=1))
    return costs


def _edges_of_standouts(vectors: Vectors, starts: NDArray[np.int64], count: int) -> list[int]:
    """Where the `count` shots least like anything else in the video start and end. These are joined last."""
    bounds = [*starts, len(vectors)]
    cosines = unit(np.add.reduceat(vectors, starts)) @ vectors.T
    for shot, (start, end) in enumerate(pairwise(bounds)):
        cosines[shot, start:end] = -1
    likeness = cosines.max(axis=1)
    standouts = [shot for shot in np.argsort(likeness, kind="stable")[:count] if likeness[shot] < SAME]
    return [bounds[shot + side] for shot in standouts for side in (0, 1)]
