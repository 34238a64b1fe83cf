"""Which clips of a video get a sentence."""

from itertools import pairwise

import numpy as np

from storyreel_models.timeline import Clip, Timeline
from storyreel_models.vectors import Vectors, unit

GATE = 0.82
"""A frame is a candidate when its cosine to the last one chosen is below this (eq. 5)."""


def most_sentences(duration_s: float) -> int:
    """5 for 20 seconds, 9 for 3 minutes, 14 for 12 minutes and 28 for 2 hours."""
    return min(max(round(9 * (duration_s / 180) ** 0.31), 1), 30)


def select_clips(timeline: Timeline, sentences: int | None = None) -> list[Clip]:
    """Clips that cover the video in order. Asked for a number, it tells finer changes than the gate's."""
    vectors = timeline.vectors
    starts = list(range(len(vectors))) if sentences else _gated(vectors)
    bounds = _merged(vectors, [*starts, len(vectors)], sentences or most_sentences(timeline.duration_s))
    edges_s = timeline.edges_s
    return [
        Clip(
            float(edges_s[start]), float(edges_s[end]), tuple(start + n for n in _typical(vectors[start:end]))
        )
        for start, end in pairwise(bounds)
    ]


def _gated(vectors: Vectors) -> list[int]:
    starts = [0]
    for row in range(1, len(vectors)):
        if vectors[row] @ vectors[starts[-1]] < GATE:
            starts.append(row)
    return starts


def _merged(vectors: Vectors, bounds: list[int], count: int) -> list[int]:
    """Joins the neighbours that differ least. Length counts for little, so a short, odd moment survives."""
    while len(bounds) - 1 > count:
        means = unit([vectors[start:end].mean(axis=0) for start, end in pairwise(bounds)])
        sizes = np.diff(bounds)
        weights = np.sqrt(sizes[:-1] * sizes[1:] / (sizes[:-1] + sizes[1:]))
        del bounds[int(np.argmin(weights * (1 - (means[:-1] * means[1:]).sum(axis=1)))) + 1]
    return bounds


def _typical(vectors: Vectors) -> list[int]:
    """The most central frame and those like it."""
    cosines = vectors @ vectors.T
    return [int(row) for row in np.flatnonzero(cosines[cosines.sum(axis=1).argmax()] >= GATE)]
