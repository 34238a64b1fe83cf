"""Which frames answer a query, and how well. docs/search.md says how the constants were chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storyreel.search.footage import Footage
from storyreel.search.presence import Claim, least_evidence
from storyreel.search.space import SentenceSpace
from storyreel.search.wording import Wording
from storyreel_models.vectors import Vectors

_RIVALRY = 0.7
"""The part of its rivalry that a frame loses, or those that fit many sentences would win every search."""
_WEIGHED_FRAMES = 1500
"""Shared among the stories, since comparing a frame with the corpus is dear."""
_SUPPORT_S, _SUPPORT_SHARPNESS = 4, 150


@dataclass(frozen=True, slots=True)
class Query:
    reshaped: Vectors
    wording: Wording
    claim: Claim


@dataclass(frozen=True, slots=True)
class _Candidates:
    """A story's likeliest frames."""

    rows: NDArray[np.intp]
    scores: Vectors
    evidence: Vectors
    are_said: NDArray[np.bool_]
    """The story's words vouch for it, whatever it shows."""


def score_frames(
    query: Query, shortlist: Sequence[Footage], frames_searched: int, space: SentenceSpace
) -> Iterator[tuple[Footage, Vectors]]:
    """A score for each frame of the stories that answer. It is minus infinity for a frame that does not."""
    weighed = [_candidates(query, each, _WEIGHED_FRAMES // len(shortlist), space) for each in shortlist]
    least = least_evidence(max((float(each.evidence.max()) for each in weighed), default=0), frames_searched)
    for footage, candidates in zip(shortlist, weighed, strict=True):
        answers = (candidates.evidence >= least) | candidates.are_said
        if len(rows := candidates.rows[answers]):
            scores = np.full(len(footage.frames), -np.inf, np.float32)
            scores[rows] = candidates.scores[answers]
            if footage.duration_s is not None:
                scores[rows] = _supported(scores[rows], footage.times_s[rows])
            yield footage, scores


def _candidates(query: Query, footage: Footage, most: int, space: SentenceSpace) -> _Candidates:
    mentions = query.wording.mentions(footage)
    fits = footage.frames @ query.reshaped + mentions.bonus
    best_first = np.argsort(-fits, kind="stable")
    # A title is true of the whole story, and so points to no more than its likeliest moment.
    titled = best_first[mentions.with_title[best_first]][:1]
    rows = np.union1d(best_first[:most], titled)
    frames = footage.frames[rows]
    rivalry = space.rivalry(frames)
    return _Candidates(
        rows,
        fits[rows] - _RIVALRY * rivalry,
        query.claim.evidence(frames, rivalry),
        mentions.by_sentence[rows] | np.isin(rows, titled),
    )


def _supported(scores: Vectors, times_s: NDArray[np.float64]) -> Vectors:
    """A frame gains from good frames near it in time, and loses nothing to bad ones."""
    distances = np.abs(times_s[:, None] - times_s).astype(np.float32) / _SUPPORT_S
    supported: Vectors = np.logaddexp.reduce(_SUPPORT_SHARPNESS * scores - distances, axis=1)
    return supported / np.float32(_SUPPORT_SHARPNESS)
