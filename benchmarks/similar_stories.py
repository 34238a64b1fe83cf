"""Times filter and sort on a pool the size of VIST: `python -m benchmarks.similar_stories`.

The pool is random, with about three kinds of object a picture. Times are processor time.
"""

import statistics
import time

import numpy as np

from storyreel_models.retrieval.similar_stories import Criterion, ObjectCounts, Pairing, SimilarStories
from storyreel_train.photos.objects import KINDS

STORIES = 45_000
PHOTOS = 5
DIMENSIONS = 2048
KINDS_A_PICTURE = 3
QUERIES = 10


def main() -> None:
    generator = np.random.default_rng(0)
    pictures = (STORIES + QUERIES) * PHOTOS
    vectors = generator.random((pictures, DIMENSIONS), dtype=np.float32)
    counts = generator.poisson(KINDS_A_PICTURE / len(KINDS), (pictures, len(KINDS))).astype(np.float32)
    pool = SimilarStories(vectors[: STORIES * PHOTOS], [PHOTOS] * STORIES, Pairing.IN_STEP)
    objects = ObjectCounts(counts[: STORIES * PHOTOS])
    for criterion in (*Criterion, None):
        times_ms = []
        for query in np.arange(STORIES * PHOTOS, pictures).reshape(QUERIES, PHOTOS):
            started = time.process_time()
            if criterion:
                pool.sort(vectors[query], pool.filter(objects.compare(counts[query], criterion)), 5)
            else:
                pool.sort_all(vectors[query], 5)
            times_ms.append(1000 * (time.process_time() - started))
        name = f"{criterion} filter, then sort" if criterion else "sort everything"
        print(f"{name}: median {statistics.median(times_ms):.0f} ms, slowest {max(times_ms):.0f} ms")


if __name__ == "__main__":
    main()
