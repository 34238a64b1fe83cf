"""Each picture shares one vote among the corpus's scenes, by how well they fit it."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from storyreel_models.bundle import Bundle
from storyreel_models.retrieval.corpus import TITLE_CARD
from storyreel_models.vectors import Vectors

_MOST_SCENES_AN_EVENT = 5_000
_SHARPNESS = 60
_SIZE_HANDICAP = 0.3
"""An event type's votes are divided by its count of scenes to this power, or the largest would always win."""
_TELLING_POWER = 6
_CARD_SHARE = 0.04
"""Catches 85% of the labelled title cards, and 1% of other pictures."""


@dataclass(frozen=True, slots=True)
class Votes:
    pictures: Vectors
    shares: Vectors
    """(pictures, the ballot's scenes)"""
    best_fit: float
    """The mean cosine of a picture to its nearest scene."""


class Ballot:
    def __init__(self, bundle: Bundle) -> None:
        self.event_types = bundle.corpus.event_types
        rows_by_event: dict[str, list[int]] = defaultdict(list)
        for row, scene in enumerate(bundle.corpus.scenes):
            rows_by_event[scene.event_type].append(row)
        rows = sorted(
            row for own in rows_by_event.values() for row in own[:: -(-len(own) // _MOST_SCENES_AN_EVENT)]
        )
        self.scenes = [bundle.corpus.scenes[row] for row in rows]
        are_all = len(rows) == len(bundle.scene_vectors)
        self._vectors = bundle.scene_vectors if are_all else bundle.scene_vectors[rows]
        members = np.array([scene.event_type for scene in self.scenes])[:, None] == np.array(self.event_types)
        self._weights = (members / members.sum(axis=0).clip(min=1) ** _SIZE_HANDICAP).astype(np.float32)
        self._cards = np.array([scene.activity == TITLE_CARD for scene in self.scenes])

    def votes(self, pictures: Vectors) -> Votes:
        fits = pictures @ self._vectors.T
        shares = np.asarray(softmax(_SHARPNESS * fits, axis=1), np.float32)
        return Votes(pictures, shares, float(fits.max(axis=1).mean()))

    def are_title_cards(self, votes: Votes) -> NDArray[np.bool_]:
        """Which pictures show nothing to tell: a title, a logo, the floor."""
        cards: NDArray[np.bool_] = votes.shares @ self._cards >= _CARD_SHARE
        return cards

    def event_shares(self, votes: Votes) -> Vectors:
        """(pictures, `event_types`)"""
        weighed = votes.shares @ self._weights
        shares: Vectors = weighed / weighed.sum(axis=1, keepdims=True)
        return shares

    @staticmethod
    def summaries(shares: Vectors) -> Vectors:
        """(`event_types`, 3): logarithms of the mean share, of the best few, and of the count of pictures.

        The second is a norm that weak shares hardly add to, and that neutral pictures cannot lower.
        """
        columns = shares.mean(axis=0), np.linalg.norm(shares, _TELLING_POWER, axis=0), len(shares)
        summaries: Vectors = np.log(np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32) + 1e-3)
        return summaries
