"""Stories of similar pictures: filter by objects, then sort by cosine (Li and Li 2019, section 2.2)."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from storyreel_models.retrieval.index import Rows
from storyreel_models.vectors import Vectors

CANDIDATES = 500
_EQUAL_COUNTS = 0.25
"""Stands for a distance of 0, which the paper divides by. At 0.5, one extra object would tie with none."""

Counts = NDArray[np.float32]
"""(pictures, kinds of object): how many of each kind a picture shows."""
Scores = NDArray[np.float32]


class Criterion(StrEnum):
    CATEGORICAL = "categorical"
    NUMERICAL = "numerical"


class Pairing(StrEnum):
    """Which of a story's pictures each photo is compared with."""

    IN_STEP = "in step"
    """The one at the same point of the story, as in the paper."""
    NEAREST = "nearest"
    """The most similar one: for stories that hold more scenes than anyone would photograph."""


@dataclass(frozen=True, slots=True)
class SimilarStory:
    story: int
    rows: tuple[int, ...]
    """For each photo, the pool's picture that it was paired with."""


class ObjectCounts:
    """The objects of a pool's pictures, kept by kind so that a query reads only the kinds that it shows."""

    def __init__(self, counts: Counts) -> None:
        self._by_kind = np.ascontiguousarray(counts.T)
        self._kinds = np.count_nonzero(counts, axis=1).astype(np.float32)
        self._squares = np.square(counts).sum(axis=1)

    def compare(self, photos: Counts, criterion: Criterion) -> Scores:
        """(photos, the pool's pictures). 0 where either shows no object."""
        shown = np.flatnonzero(photos.any(axis=0))
        ours, theirs = photos[:, shown], self._by_kind[shown]
        kinds = np.sign(ours).sum(axis=1, keepdims=True) * self._kinds
        if criterion is Criterion.CATEGORICAL:
            scores = np.sign(ours) @ np.sign(theirs) / np.sqrt(np.maximum(kinds, 1))
        else:
            distances = np.square(ours).sum(axis=1, keepdims=True) + self._squares - 2 * ours @ theirs
            scores = kinds / np.maximum(distances, _EQUAL_COUNTS)
        return np.asarray(scores, dtype=np.float32)


class SimilarStories:
    """A pool of stories. `vectors` has a row for each picture, story after story."""

    def __init__(self, vectors: Vectors, lengths: Sequence[int], pairing: Pairing) -> None:
        self._vectors, self._pairing = vectors, pairing
        self._lengths = np.array(lengths, dtype=np.int64)
        self._starts = np.cumsum(self._lengths) - self._lengths

    def __len__(self) -> int:
        return len(self._lengths)

    def filter(self, scores: Scores, count: int = CANDIDATES, without: Collection[int] = ()) -> Rows:
        """The stories with the best mean of `ObjectCounts.compare`'s scores, best first."""
        return _best(self._means(scores, self._lengths), count, without)

    def sort(self, photos: Vectors, candidates: Rows, count: int) -> list[SimilarStory]:
        """The best of `candidates` by mean cosine, best first."""
        lengths = self._lengths[candidates]
        shifts = self._starts[candidates] - (np.cumsum(lengths) - lengths)
        rows = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        best = _best(self._means((self._vectors[rows] @ photos.T).T, lengths), count)
        return [self._paired(photos, int(story)) for story in candidates[best]]

    def sort_all(self, photos: Vectors, count: int, without: Collection[int] = ()) -> list[SimilarStory]:
        """`sort` with no filter before it."""
        best = _best(self._means((self._vectors @ photos.T).T, self._lengths), count, without)
        return [self._paired(photos, int(story)) for story in best]

    def _means(self, scores: Scores, lengths: Rows) -> Scores:
        """From (photos, pictures) to each story's mean over the photos."""
        starts = np.cumsum(lengths) - lengths
        if self._pairing is Pairing.NEAREST:
            paired = np.maximum.reduceat(scores, starts, axis=1)
        else:
            paired = np.take_along_axis(scores, starts + _in_step(len(scores), lengths), axis=1)
        means: Scores = paired.mean(axis=0)
        return means

    def _paired(self, photos: Vectors, story: int) -> SimilarStory:
        start, length = self._starts[story], self._lengths[story]
        if self._pairing is Pairing.NEAREST:
            places = (self._vectors[start : start + length] @ photos.T).argmax(axis=0)
        else:
            places = _in_step(len(photos), length)[:, 0]
        return SimilarStory(story, tuple((start + places).tolist()))


def _in_step(photos: int, lengths: Rows) -> Rows:
    """(photos, stories): the place as far through each story as the photo is through its own."""
    return (2 * np.arange(photos)[:, None] + 1) * lengths // (2 * photos)


def _best(scores: Scores, count: int, without: Collection[int] = ()) -> Rows:
    stories = np.delete(np.arange(len(scores)), list(without))
    return stories[np.argsort(-scores[stories], kind="stable")[:count]]
