"""Photo stories with their pictures' vectors and objects, split by album."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from storyreel_models.errors import BadDataError
from storyreel_models.retrieval.similar_stories import Counts
from storyreel_models.vectors import Vectors
from storyreel_train.datasets.splits import Split
from storyreel_train.datasets.vist import PhotoStory

STORY_PHOTOS = 5
REAL, STAND_INS = "real photos", "stand-ins"


@dataclass(frozen=True, slots=True)
class Shown:
    """A sequence of pictures, and what people wrote about it."""

    album: str
    pictures: Vectors
    objects: Counts
    sentences: Sequence[str]
    references: Sequence[str]
    """Whole stories to score against."""


@dataclass(frozen=True, slots=True)
class Albums:
    kind: str
    """`REAL` or `STAND_INS`."""
    train: list[Shown]
    validation: list[Shown]
    test: list[Shown]
    """As VIST is scored: an album's first sequence, against all of the album's stories."""

    @classmethod
    def join(
        cls,
        kind: str,
        stories: Mapping[Split, Sequence[PhotoStory]],
        photo_ids: Sequence[str],
        vectors: Vectors,
        objects: Counts,
    ) -> "Albums":
        """Leaves out the stories with a photo that is not among `photo_ids`, which name the arrays' rows."""
        rows = {photo: row for row, photo in enumerate(photo_ids)}
        shown = {split: _shown(stories[split], rows, vectors, objects) for split in Split}
        for split, found in shown.items():
            if len({each.album for each in found}) < 2:
                raise BadDataError(
                    f"The {split} split needs two albums or more, each with a story whose {STORY_PHOTOS} "
                    "photos are all there."
                )
        firsts = {each.album: each for each in reversed(shown[Split.TEST])}
        return cls(kind, shown[Split.TRAIN], shown[Split.VALIDATION], list(firsts.values()))


def photos_of(stories: Iterable[Iterable[PhotoStory]]) -> list[str]:
    return sorted({photo for split in stories for story in split for photo in story.photo_ids})


def _shown(
    stories: Sequence[PhotoStory], rows: Mapping[str, int], vectors: Vectors, objects: Counts
) -> list[Shown]:
    references = defaultdict(list)
    for story in stories:
        references[story.album_id].append(" ".join(story.sentences))
    shown = []
    for story in stories:
        if len(story.photo_ids) == STORY_PHOTOS and all(photo in rows for photo in story.photo_ids):
            own = np.array([rows[photo] for photo in story.photo_ids])
            shown.append(
                Shown(story.album_id, vectors[own], objects[own], story.sentences, references[story.album_id])
            )
    return shown
