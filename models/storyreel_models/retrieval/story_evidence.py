"""The textual evidence that the served two-channel model reads, in training as in serving."""

from collections.abc import Sequence

import numpy as np

from storyreel_models.bundle import Bundle
from storyreel_models.retrieval.similar_stories import Pairing, SimilarStories
from storyreel_models.vectors import Vectors

NEAREST_SCENES = 8
STITCHED = 2
EVIDENCE_STORIES = STITCHED + 1


class StoryEvidence:
    """No one story of a small corpus fits every photo, so two more are stitched from the nearest scenes."""

    def __init__(self, bundle: Bundle) -> None:
        lengths = [len(story.scenes) for story in bundle.corpus.stories]
        self.story_of_row = np.repeat(np.arange(len(lengths)), lengths)
        self._similar = SimilarStories(bundle.scene_vectors, lengths, Pairing.NEAREST)
        self._scenes = bundle.corpus.scenes

    def gather(self, photos: Vectors, nearest: Sequence[Sequence[int]]) -> list[tuple[str, ...]]:
        """Stories of a sentence a photo. `nearest` has each photo's rows of the corpus, best first."""
        candidates = np.unique([self.story_of_row[row] for rows in nearest for row in rows[:NEAREST_SCENES]])
        (similar,) = self._similar.sort(photos, candidates, 1)
        stitched = [[rows[rank % len(rows)] for rows in nearest] for rank in range(STITCHED)]
        return [tuple(self._scenes[row].told for row in rows) for rows in (*stitched, similar.rows)]
