"""Clips against sentences: the loss that orders them (eq. 2 and 4), and the ranks that measure it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from storyreel_models.matching import Matcher
from storyreel_models.nets.narrator import Mask
from storyreel_models.vectors import Vectors
from storyreel_train.video.footage import Footage, Kind
from storyreel_train.video.material import Material, texts_of
from storyreel_train.video.recipes import SENTENCE_WEIGHT

_STORIES_AT_ONCE = 128


def ranking_loss(clips: Tensor, sentences: Tensor, negatives: Tensor, margin: float) -> Tensor:
    """Row n of each is a pair. `negatives[n, k]` says that sentence k does not describe clip n."""
    scores = clips @ sentences.T
    paired = scores.diagonal()
    wrong_sentences = (margin - paired[:, None] + scores).relu()
    wrong_clips = (margin - paired[None, :] + scores).relu()
    return ((wrong_sentences + SENTENCE_WEIGHT * wrong_clips) * negatives).sum()


@dataclass(frozen=True, slots=True)
class Telling:
    """One person's story of one video, or a part of it."""

    video: int
    clips: list[Vectors]
    spans_s: NDArray[np.float64]
    """(clips, 2)."""
    sentences: NDArray[Any]

    def pairs(self) -> list["Telling"]:
        parts = (slice(n, n + 1) for n in range(len(self.clips)))
        return [Telling(self.video, self.clips[n], self.spans_s[n], self.sentences[n]) for n in parts]


def tellings_of(footage: Sequence[Footage], material: Material) -> list[list[Telling]]:
    """For each video, each of its stories."""
    texts = texts_of(footage)
    inputs = dict(zip(texts, material.read(texts), strict=True))
    return [
        [
            Telling(
                number,
                each.frames(each.clips(story)),
                np.array([(told.start_s, told.end_s) for told in story.sentences]),
                np.stack([inputs[told.text] for told in story.sentences]),
            )
            for story in each.stories
        ]
        for number, each in enumerate(footage)
    ]


def describes(asked: Sequence[Telling], told: Sequence[Telling]) -> Mask:
    """(clips of `asked`, sentences of `told`). A sentence describes every clip that overlaps its own."""
    (videos, spans), (other_videos, other_spans) = _places(asked), _places(told)
    overlap = (spans[:, :1] < other_spans[:, 1]) & (other_spans[:, 0] < spans[:, 1:])
    same = (spans[:, :1] == other_spans[:, 0]) & (spans[:, 1:] == other_spans[:, 1])
    right: Mask = (videos[:, None] == other_videos) & (overlap | same)
    return right


def batch_loss(matcher: Matcher, batch: Sequence[Telling], margin: float) -> Tensor:
    """For each pair. The negatives are the rest of the batch, which is drawn afresh every epoch."""
    clips = matcher([telling.clips for telling in batch])
    sentences = matcher.encoders.sentences(torch.from_numpy(_sentences(batch)))
    negatives = torch.from_numpy(~describes(batch, batch)).to(clips.device)
    return ranking_loss(clips, sentences, negatives, margin) / len(clips)


class RetrievalTask:
    """The paper's Table II: each story's clips, in order, against the sentences of all the videos."""

    def __init__(self, footage: Sequence[Footage], material: Material) -> None:
        tellings = tellings_of(footage, material)
        told = [telling for each in tellings for telling in each]
        # Every caption of a photo would ask the same question.
        self._asked = [each[0] for each in tellings] if footage[0].kind is Kind.CAPTIONED else told
        self._sentences, self._right = _sentences(told), describes(self._asked, told)
        self.videos = _places(self._asked)[0]
        """For each clip, the number of its video."""

    @property
    def pool_size(self) -> int:
        return len(self._sentences)

    def ranks(self, matcher: Matcher) -> NDArray[np.int64]:
        stories = [telling.clips for telling in self._asked]
        starts = range(0, len(stories), _STORIES_AT_ONCE)
        clips = np.concatenate([matcher.stories(stories[n : n + _STORIES_AT_ONCE]) for n in starts])
        return best_ranks(clips @ matcher.sentences(self._sentences).T, self._right)

    def random_ranks(self, generator: np.random.Generator) -> NDArray[np.int64]:
        return best_ranks(generator.random(self._right.shape, dtype=np.float32), self._right)


def best_ranks(scores: Vectors, right: Mask) -> NDArray[np.int64]:
    """For each row, the place from 1 of its best right column. A wrong one that ties with it comes first."""
    best = np.where(right, scores, -np.inf).max(axis=1, keepdims=True)
    ranks: NDArray[np.int64] = 1 + ((scores >= best) & ~right).sum(axis=1)
    return ranks


def _sentences(tellings: Sequence[Telling]) -> NDArray[Any]:
    return np.concatenate([telling.sentences for telling in tellings])


def _places(tellings: Sequence[Telling]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    videos = np.repeat([telling.video for telling in tellings], [len(telling.clips) for telling in tellings])
    return videos, np.concatenate([telling.spans_s for telling in tellings])
