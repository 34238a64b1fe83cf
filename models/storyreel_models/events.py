"""What kind of event a story's pictures show."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from storyreel_models.bundle import Bundle
from storyreel_models.retrieval.corpus import NO_EVENT
from storyreel_models.vectors import Vectors


@dataclass(frozen=True, slots=True)
class Event:
    event_type: str
    score: float
    activity: str | None
    title: str


class EventClassifier:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self.event_types = tuple(sorted({*bundle.corpus.event_titles, NO_EVENT}))
        self._events = np.array([self.event_types.index(scene.event_type) for scene in bundle.corpus.scenes])

    def classify(self, pictures: Vectors) -> Event:
        votes = softmax(pictures @ self._bundle.scene_vectors.T * 100, axis=1).mean(axis=0)
        shares = np.bincount(self._events, votes)
        name = self.event_types[int(shares.argmax())]
        return Event(name, float(shares.max()), None, self._bundle.corpus.event_titles[name])
