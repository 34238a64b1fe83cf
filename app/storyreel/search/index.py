"""Shortlists the stories that may hold a moment, from a small code of every frame in memory."""

import threading
from dataclasses import dataclass
from itertools import count

import faiss
import numpy as np

from storyreel.search.footage import FootageReader
from storyreel.search.space import CODED_DIMENSIONS, SentenceSpace
from storyreel.store.records import Filters
from storyreel_models.vectors import Vectors

_CODED_RANGE = 0.35
"""Wider than a frame reaches along any of the sentences' main axes."""
_FRAMES_FOR_EACH = 100
"""The best frames crowd into few stories."""


@dataclass(frozen=True, slots=True)
class Shortlist:
    story_ids: list[str]
    frames_searched: int


@dataclass(frozen=True, slots=True)
class _Entry:
    edition: str
    label: int
    frames: int


class FrameIndex:
    """Only a cache: each search asks the database which stories there are, and codes those that are new.

    So no node needs to hear of another's changes.
    """

    def __init__(self, reader: FootageReader, space: SentenceSpace) -> None:
        self._reader, self._space = reader, space
        quantiser = faiss.IndexScalarQuantizer(
            CODED_DIMENSIONS, faiss.ScalarQuantizer.QT_8bit_uniform, faiss.METRIC_INNER_PRODUCT
        )
        self._codes = faiss.IndexIDMap(quantiser)
        self._codes.train(np.full((2, CODED_DIMENSIONS), [[-_CODED_RANGE], [_CODED_RANGE]], np.float32))
        self._entries: dict[str, _Entry] = {}
        self._labels = count()
        self._lock = threading.Lock()

    def shortlist(self, query: Vectors, filters: Filters, length: int) -> Shortlist:
        with self._lock:
            entries = self._caught_up(filters)
            story_ids = {entry.label: story_id for story_id, entry in entries.items()}
            frames = sum(entry.frames for entry in entries.values())
            if len(entries) <= length:
                return Shortlist(list(entries), frames)
            passing = faiss.IDSelectorBatch(np.array(list(story_ids)))
            wanted = faiss.SearchParameters(sel=passing)  # type: ignore[call-arg]
            fits, labels = self._codes.search(
                self._space.shortened(query)[None], min(length * _FRAMES_FOR_EACH, frames), params=wanted
            )
        # Ties go by id, since nodes hold their codes in different orders.
        ranked = sorted(zip((-fits[0]).tolist(), map(story_ids.__getitem__, labels[0].tolist()), strict=True))
        return Shortlist(list(dict.fromkeys(story_id for _, story_id in ranked))[:length], frames)

    def _caught_up(self, filters: Filters) -> dict[str, _Entry]:
        """The entries of the stories that pass the filters."""
        editions = self._reader.editions(filters)
        # Only a search of the whole library can tell that a story is deleted. Until one, it is passed over.
        is_whole = filters == Filters()
        stale = [
            story_id
            for story_id, entry in self._entries.items()
            if entry.edition != editions.get(story_id) and (is_whole or story_id in editions)
        ]
        if stale:
            labels = np.array([self._entries.pop(story_id).label for story_id in stale])
            self._codes.remove_ids(faiss.IDSelectorBatch(labels))
        for story_id, frames in self._reader.frames(sorted(editions.keys() - self._entries.keys())):
            label = next(self._labels)
            self._codes.add_with_ids(self._space.shortened(frames), np.full(len(frames), label))
            self._entries[story_id] = _Entry(editions[story_id], label, len(frames))
        return {story_id: entry for story_id, entry in self._entries.items() if story_id in editions}
