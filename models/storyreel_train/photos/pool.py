"""The stories that evidence is selected from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from storyreel_models.bundle import Bundle
from storyreel_models.retrieval.index import Rows
from storyreel_models.retrieval.similar_stories import (
    CANDIDATES,
    Criterion,
    ObjectCounts,
    Pairing,
    SimilarStories,
    SimilarStory,
)
from storyreel_models.vectors import Vectors
from storyreel_train.photos.albums import Shown
from storyreel_train.photos.objects import objects_named


@dataclass(frozen=True, slots=True)
class Pool:
    """It never gives a sequence a story of its own album."""

    stories: SimilarStories
    objects: ObjectCounts
    vectors: Vectors
    sentences: Sequence[str]
    """A picture's vector and its sentence have the same row."""
    stories_of_album: dict[str, list[int]]

    @classmethod
    def of_albums(cls, shown: Sequence[Shown]) -> "Pool":
        albums = defaultdict(list)
        for number, each in enumerate(shown):
            albums[each.album].append(number)
        vectors = np.vstack([each.pictures for each in shown])
        return cls(
            SimilarStories(vectors, [len(each.sentences) for each in shown], Pairing.IN_STEP),
            ObjectCounts(np.vstack([each.objects for each in shown])),
            vectors,
            list(chain.from_iterable(each.sentences for each in shown)),
            dict(albums),
        )

    @classmethod
    def of_corpus(cls, bundle: Bundle) -> "Pool":
        corpus = bundle.corpus
        return cls(
            SimilarStories(
                bundle.scene_vectors, [len(story.scenes) for story in corpus.stories], Pairing.NEAREST
            ),
            ObjectCounts(objects_named([scene.seen for scene in corpus.scenes])),
            bundle.scene_vectors,
            [scene.told for scene in corpus.scenes],
            {},
        )

    def filter(
        self, shown: Shown, criterion: Criterion = Criterion.NUMERICAL, count: int = CANDIDATES
    ) -> Rows:
        """The defaults are those that the paper trains with."""
        return self.stories.filter(self.objects.compare(shown.objects, criterion), count, self._own(shown))

    def sort_all(self, shown: Shown, count: int) -> list[SimilarStory]:
        return self.stories.sort_all(shown.pictures, count, self._own(shown))

    def random(self, shown: Shown, count: int, generator: np.random.Generator) -> list[SimilarStory]:
        others = generator.permutation(np.delete(np.arange(len(self.stories)), self._own(shown)))
        return self.stories.sort(shown.pictures, others[:count], count)

    def told(self, story: SimilarStory) -> tuple[str, ...]:
        return tuple(self.sentences[row] for row in story.rows)

    def evidence(self, shown: Shown, count: int) -> list[tuple[str, ...]]:
        """The paper's selection. A pool with too few stories gives its best ones again."""
        found = self.stories.sort(shown.pictures, self.filter(shown), count)
        return [self.told(found[rank % len(found)]) for rank in range(count)]

    def _own(self, shown: Shown) -> list[int]:
        return self.stories_of_album.get(shown.album, [])
