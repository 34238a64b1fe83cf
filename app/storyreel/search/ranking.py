"""Which frames answer a query, and how well. docs/search.md says how the constants were chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from storyreel.search.footage import Footage
from storyreel.search.presence import Claim, convincing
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

    footage: Footage
    rows: NDArray[np.intp]
    fits: Vectors
    are_said: NDArray[np.bool_]
    """The story's words vouch for it, whatever it shows."""


def score_frames(
    query: Query, shortlist: Sequence[Footage], frames_searched: int, space: SentenceSpace
) -> Iterator[tuple[Footage, Vectors]]:
    """A score for each frame of the stories that answer. It is minus infinity for a frame that does not."""
    if not shortlist:
        return
    stories = [_candidates(query, footage, _WEIGHED_FRAMES // len(shortlist)) for footage in shortlist]
    # One large product is much quicker than one for each story.
    frames = np.concatenate([story.footage.frames[story.rows] for story in stories])
    rivalry = space.rivalry(frames)
    are_shown = convincing(query.claim.evidence(frames, rivalry), frames_searched)
    ends = np.cumsum([len(story.rows) for story in stories])
    for story, end in zip(stories, ends, strict=True):
        its = slice(end - len(story.rows), end)
        answers = are_shown[its] | story.are_said
        if len(rows := story.rows[answers]):
            scores = np.full(len(story.footage.frames), -np.inf, np.float32)
            scores[rows] = (story.fits - _RIVALRY * rivalry[its])[answers]
            if story.footage.duration_s is not None:
                scores[rows] = _supported(scores[rows], story.footage.times_s[rows])
            yield story.footage, scores


def _candidates(query: Query, footage: Footage, most: int) -> _Candidates:
    mentions = query.wording.mentions(footage)
    fits = footage.frames @ query.reshaped + mentions.bonus
    best_first = np.argsort(-fits, kind="stable")
    # A title is true of the whole story, and so points to no more than its likeliest moment.
    titled = best_first[mentions.with_title[best_first]][:1]
    said = best_first[mentions.by_sentence[best_first]]
    _, each_sentences_best = np.unique(footage.sentence_of_frame[said], return_index=True)
    rows = np.unique(np.concatenate([best_first[:most], titled, said[each_sentences_best]]))
    return _Candidates(footage, rows, fits[rows], mentions.by_sentence[rows] | np.isin(rows, titled))


def _supported(scores: Vectors, times_s: NDArray[np.float64]) -> Vectors:
    """A frame gains from good frames near it in time, and loses nothing to bad ones."""
    distances = np.abs(times_s[:, None] - times_s).astype(np.float32) / _SUPPORT_S
    supported: Vectors = np.logaddexp.reduce(_SUPPORT_SHARPNESS * scores - distances, axis=1)
    return supported / np.float32(_SUPPORT_SHARPNESS)
