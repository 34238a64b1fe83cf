from itertools import combinations, pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from storyreel.search.footage import Footage, Passage
from storyreel.search.hits import MAX_HITS_A_VIDEO, hits_of

SHOTS = np.eye(8, dtype=np.float32)


def hits(shots, scores):
    """Of a video with a frame a second. A shot's frames are the same, and unlike all others."""
    count, words = len(shots), Passage("Ours", False)
    footage = Footage("id", words, [words], SHOTS[shots], np.zeros(count, int), np.arange(count) + 0.5, count)
    return list(hits_of(footage, np.float32(scores)))


def test_a_shot_gives_one_hit_however_often_it_returns_and_another_shot_gives_its_own():
    found = hits([0, 0, 0, 1, 0, 2, 3], [0.15, 0.16, 0.1, -np.inf, 0.15, -np.inf, 0.12])

    assert [(hit.start_s, hit.time_s, hit.end_s) for hit in found] == [(0, 1.5, 2), (6, 6.5, 7)]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 7), st.floats(0, 0.3) | st.just(-np.inf)), min_size=1, max_size=16))
def test_hits_are_few_distinct_and_apart_and_begin_with_the_best_frame(frames):
    shots, scores = map(list, zip(*frames, strict=True))
    found = hits(shots, scores)
    rows = [int(hit.time_s) for hit in found]

    assert rows[:1] == ([np.float32(scores).argmax()] if max(scores) >= 0 else [])
    assert len({shots[row] for row in rows}) == len(found) <= MAX_HITS_A_VIDEO
    assert all(hit.start_s <= hit.time_s < hit.end_s and scores[int(hit.time_s)] >= 0 for hit in found)
    assert all(a.end_s <= b.start_s or b.end_s <= a.start_s for a, b in combinations(found, 2))
    assert all(a.score >= b.score for a, b in pairwise(found))
