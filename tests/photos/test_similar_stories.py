import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from storyreel_models.retrieval.similar_stories import Criterion, ObjectCounts, Pairing, SimilarStories
from storyreel_models.vectors import unit
from storyreel_train.photos.albums import Shown
from storyreel_train.photos.bilinear import Bilinear
from storyreel_train.photos.objects import KINDS, objects_named
from storyreel_train.photos.pool import Pool

quick = settings(derandomize=True, deadline=None, max_examples=40)


def counts(rows):
    return arrays(np.float32, (rows, 4), elements=st.integers(0, 3))


def by_the_paper(a, b, criterion):
    ours, theirs = ({kind for kind, count in enumerate(each) if count} for each in (a, b))
    if not ours or not theirs:
        return 0
    if criterion is Criterion.CATEGORICAL:
        return len(ours & theirs) / math.sqrt(len(ours) * len(theirs))
    return len(ours) * len(theirs) / (sum((a[kind] - b[kind]) ** 2 for kind in ours | theirs) or 0.25)


@quick
@given(counts(3), counts(18), st.sampled_from(Criterion))
def test_the_filter_ranks_by_the_papers_criterion_averaged_over_the_sequence(photos, pool, criterion):
    expected = [
        np.mean([by_the_paper(a, b, criterion) for a, b in zip(photos, story, strict=True)])
        for story in pool.reshape(6, 3, 4)
    ]
    scores = ObjectCounts(pool).compare(photos, criterion)

    kept = SimilarStories(pool, [3] * 6, Pairing.IN_STEP).filter(scores, count=4)

    assert scores == pytest.approx(np.array([[by_the_paper(a, b, criterion) for b in pool] for a in photos]))
    assert [expected[story] for story in kept] == pytest.approx(sorted(expected, reverse=True)[:4])


@quick
@given(counts(1).filter(np.any), counts(1))
def test_equal_counts_are_the_best_numerical_match(photo, other):
    same, different = ObjectCounts(np.vstack([photo, other])).compare(photo, Criterion.NUMERICAL)[0]
    assert np.isfinite(same)
    assert same > different or (photo == other).all()


@quick
@given(st.lists(st.integers(1, 7), min_size=1, max_size=6), st.integers(1, 9), st.sampled_from(Pairing))
def test_sorting_pairs_any_number_of_photos_with_stories_of_any_length(lengths, count, pairing):
    generator = np.random.default_rng(0)
    vectors, photos = (unit(generator.normal(size=(rows, 8))) for rows in (sum(lengths), count))
    pool = SimilarStories(vectors, lengths, pairing)

    found = pool.sort(photos, np.arange(len(lengths))[::-1], len(lengths))

    assert found == pool.sort_all(photos, len(lengths))
    cosines = [(vectors[list(story.rows)] * photos).sum() for story in found]
    assert cosines == sorted(cosines, reverse=True)
    for story in found:
        own = np.arange(lengths[story.story]) + sum(lengths[: story.story])
        if pairing is Pairing.NEAREST:
            assert story.rows == tuple(max(own, key=lambda row: vectors[row] @ photo) for photo in photos)
        else:
            assert story.rows == tuple(own[int((n + 0.5) * len(own) / count)] for n in range(count))


def shown(album, picture, objects):
    return Shown(album, unit([picture]), objects_named([objects]), [f"{objects} in {album}"], [])


def test_the_filter_removes_a_lookalike_with_other_objects():
    pool = Pool.of_albums(
        [shown("a", [1, 0], "a bus"), shown("b", [1, 1], "a dog"), shown("c", [0, 1], "a dog")]
    )
    query = shown("new", [1, 0], "a puppy")

    (filtered,) = pool.stories.sort(query.pictures, pool.filter(query, count=2), 1)

    assert pool.told(filtered) == ("a dog in b",)
    assert pool.told(pool.sort_all(query, 1)[0]) == ("a bus in a",)


def test_evidence_never_comes_from_the_storys_own_album():
    own = shown("own", [1, 0], "a dog")
    pool = Pool.of_albums([own, shown("other", [0, 1], "a bus"), own])

    assert pool.evidence(own, 3) == [("a bus in other",)] * 3
    assert [story.story for story in pool.sort_all(own, 3)] == [1]
    assert [story.story for story in pool.random(own, 3, np.random.default_rng(0))] == [1]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Two young women walk a dog.", {"person": 2, "dog": 1}),
        ("A child holds a teddy bear and a hot dog.", {"person": 1, "teddy bear": 1, "hot dog": 1}),
        ("Puppies sleep on benches.", {"dog": 3, "bench": 3}),
        ("An orange sky over a carpet of catkins.", {}),
    ],
)
def test_objects_are_counted_in_a_sentence(sentence, expected):
    assert {kind: n for kind, n in zip(KINDS, objects_named([sentence])[0], strict=True) if n} == expected


def test_the_bilinear_ranker_learns_a_likeness_that_cosine_misses():
    generator = np.random.default_rng(0)
    queries, candidates = (
        unit(generator.normal(size=(400, 2, 6))),
        unit(generator.normal(size=(400, 5, 2, 6))),
    )
    gold = np.einsum("qpd,qcpd->qc", np.roll(queries, 1, axis=-1), candidates)

    ranker = Bilinear.fit(queries[:300], candidates[:300], gold[:300], seed=0)

    def correlation(photos):
        return np.corrcoef(np.einsum("qpd,qcpd->qc", photos, candidates[300:]).ravel(), gold[300:].ravel())[
            0, 1
        ]

    assert correlation(ranker.query(queries[300:])) > correlation(queries[300:]) + 0.1
