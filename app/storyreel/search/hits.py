"""From a story's scored frames to its distinct moments."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from storyreel.search.footage import Footage
from storyreel_models.stretches import RELATED, SAME
from storyreel_models.timeline import Timeline
from storyreel_models.vectors import Vectors

MAX_HITS_A_VIDEO = 5
_REPEATING = 0.005
"""Taken from a video's each further hit, so that one video does not crowd out the rest."""
_WITHIN_A_HIT = 0.02
"""A hit's span takes in the frames beside it that score no less than this below it."""
_SAME_PHOTO = 0.95
"""The cosine between the shots of a burst."""
_MIDDLE_SCORE, _SCORE_SCALE = 0.11, 25


@dataclass(frozen=True, slots=True)
class Hit:
    story_id: str
    title: str
    text: str
    score: float
    time_s: float | None = None
    start_s: float | None = None
    end_s: float | None = None
    photo_index: int | None = None


def hits_of(footage: Footage, scores: Vectors) -> Iterator[Hit]:
    def hit(row: int, score: float) -> Hit:
        text = footage.sentences[footage.sentence_of_frame[row]].text
        shown = round(float(expit(_SCORE_SCALE * (score - _MIDDLE_SCORE))), 4)
        return Hit(footage.story_id, footage.title.text, text, shown)

    if footage.duration_s is None:
        for row, _, _ in _peaks(footage.frames, scores, are_in_time=False):
            yield replace(hit(row, scores[row]), photo_index=row)
        return
    edges_s = Timeline(footage.times_s, footage.frames, footage.duration_s).edges_s.round(3).tolist()
    peaks = islice(_peaks(footage.frames, scores, are_in_time=True), MAX_HITS_A_VIDEO)
    for rank, (row, first, last) in enumerate(peaks):
        found = hit(row, scores[row] - rank * _REPEATING)
        time_s = round(float(footage.times_s[row]), 3)
        yield replace(found, time_s=time_s, start_s=edges_s[first], end_s=edges_s[last + 1])


def _peaks(frames: Vectors, scores: Vectors, are_in_time: bool) -> Iterator[tuple[int, int, int]]:
    """Best first: a frame that is like no better one, with the first and last frames of its span."""
    is_free = np.isfinite(scores)
    for row in np.argsort(-scores, kind="stable").tolist():
        if not is_free[row]:
            continue
        likeness = frames @ frames[row]
        first = last = row
        if are_in_time:
            is_as_good = is_free & (scores >= scores[row] - _WITHIN_A_HIT)
            first, last = _run_around(row, is_as_good)
            # The weaker frames of the same shot are no new moment either.
            start, end = _run_around(row, is_as_good | (likeness >= RELATED))
            is_free[start : end + 1] = False
        is_free[likeness >= (SAME if are_in_time else _SAME_PHOTO)] = False
        yield row, first, last


def _run_around(row: int, holds: NDArray[np.bool_]) -> tuple[int, int]:
    breaks = np.flatnonzero(~holds)
    before, after = breaks[breaks < row].max(initial=-1), breaks[breaks > row].min(initial=len(holds))
    return int(before) + 1, int(after) - 1
