"""Which frames answer a query at all, and how well. docs/search.md says how the constants were chosen."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storyreel.search.footage import Footage
from storyreel.search.space import SentenceSpace
from storyreel.search.wording import Wording
from storyreel_models.vectors import Vectors

# The cosine that the best frame must reach. The more frames there are, the nearer one comes by chance.
_LOWEST_BAR, _HIGHEST_BAR = 0.085, 0.115
_FEW_FRAMES = 16
_BAR_A_DOUBLING = 0.003
_BAR_FOR_STRANGE_WORDS = 0.025
"""Added. Gibberish lies near the middle of the space, and so fits every frame a little."""
_BELOW_THE_BAR = 0.005
_BELOW_THE_BEST = 0.05
"""Once one frame has shown that the thing is there, others count that are no further below than these."""

_SCORED_FRAMES = 1500
"""Shared among the stories, since a frame's handicap is dear."""
_SUPPORT_S, _SUPPORT_SHARPNESS = 4, 150


@dataclass(frozen=True, slots=True)
class Query:
    vector: Vectors
    wording: Wording


def score_frames(
    query: Query, shortlist: Sequence[Footage], frames_searched: int, space: SentenceSpace
) -> Iterator[tuple[Footage, Vectors]]:
    """A score for each frame of the stories that answer. It is minus infinity for a frame that does not."""
    cosines = [footage.frames @ query.vector for footage in shortlist]
    best = max((float(cosine.max()) for cosine in cosines), default=0)
    least = _least_cosine(best, frames_searched, query.wording)
    reshaped = space.reshaped(query.vector)
    for footage, cosine in zip(shortlist, cosines, strict=True):
        mentions = query.wording.mentions(footage)
        fits = footage.frames @ reshaped + mentions.bonus
        answers = (cosine >= least) | mentions.by_sentence
        # A title is true of the whole story, and so points to no more than its likeliest moment.
        if len(titled := np.flatnonzero(mentions.with_title)):
            answers[titled[fits[titled].argmax()]] = True
        if len(rows := np.flatnonzero(answers)):
            rows = rows[np.argsort(-fits[rows], kind="stable")][: _SCORED_FRAMES // len(shortlist)]
            scores = np.full(len(fits), -np.inf, np.float32)
            scores[rows] = fits[rows] - space.handicaps(footage.frames[rows])
            if footage.duration_s is not None:
                scores[rows] = _supported(scores[rows], footage.times_s[rows])
            yield footage, scores


def _least_cosine(best: float, frames_searched: int, wording: Wording) -> float:
    doublings = math.log2(max(frames_searched / _FEW_FRAMES, 1))
    bar = min(_LOWEST_BAR + _BAR_A_DOUBLING * doublings, _HIGHEST_BAR)
    if not wording.is_english:
        bar += _BAR_FOR_STRANGE_WORDS
    return max(bar - _BELOW_THE_BAR, best - _BELOW_THE_BEST) if best >= bar else math.inf


def _supported(scores: Vectors, times_s: NDArray[np.float64]) -> Vectors:
    """A frame gains from good frames near it in time, and loses nothing to bad ones."""
    distances = np.abs(times_s[:, None] - times_s).astype(np.float32) / _SUPPORT_S
    supported: Vectors = np.logaddexp.reduce(_SUPPORT_SHARPNESS * scores - distances, axis=1)
    return supported / np.float32(_SUPPORT_SHARPNESS)
