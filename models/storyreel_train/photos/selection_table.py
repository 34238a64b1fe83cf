"""How close the selected stories are to the true ones: the paper's Table 2."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from storyreel_models.retrieval.similar_stories import CANDIDATES, Criterion, SimilarStory
from storyreel_train.photos.albums import Shown
from storyreel_train.photos.bilinear import Bilinear
from storyreel_train.photos.judge import Each, Judge, difference, table
from storyreel_train.photos.pool import Pool
from storyreel_train.scoring import Scorer

RANKS = 5
CANDIDATE_COUNTS = (50, 100, CANDIDATES)
_RANDOM, _FULL = "random", "no filter"
_RANKER_ALBUMS = 2000
_RANKER_CANDIDATES = 6

Select = Callable[[Shown], list[SimilarStory]]


def selection_table(
    scorer: Scorer, pool: Pool, test: Sequence[Shown], ranker: Bilinear | None, seed: int
) -> str:
    def filter_and_sort(shown: Shown, criterion: Criterion, count: int) -> list[SimilarStory]:
        return pool.stories.sort(shown.pictures, pool.filter(shown, criterion, count), RANKS)

    ways: dict[str, Select] = {
        f"{criterion}, {count}": partial(filter_and_sort, criterion=criterion, count=count)
        for criterion in Criterion
        for count in CANDIDATE_COUNTS
    }
    if ranker:
        ways[f"{Criterion.NUMERICAL}, {CANDIDATES}, bilinear"] = lambda shown: pool.stories.sort(
            ranker.query(shown.pictures), pool.filter(shown), RANKS
        )
    ways[_FULL] = partial(pool.sort_all, count=RANKS)
    ways[_RANDOM] = partial(pool.random, count=RANKS, generator=np.random.default_rng(seed))

    judge = Judge(scorer, [shown.references for shown in test])
    scores = {name: _meteors(judge, pool, [select(shown) for shown in test]) for name, select in ways.items()}
    means = {name: ranks.mean(axis=0) for name, ranks in scores.items()}
    rows = [
        [
            name,
            *(f"{rank.mean():.1f}" for rank in ranks),
            *(
                "" if name in (other, _RANDOM) else difference(means[name], means[other])
                for other in (_RANDOM, _FULL)
            ),
        ]
        for name, ranks in scores.items()
    ]
    ranks = [f"Rank {rank}" for rank in range(1, len(scores[_RANDOM]) + 1)]
    return table(["Filter, candidates", *ranks, f"Mean against {_RANDOM}", f"Mean against {_FULL}"], rows)


def fit_ranker(scorer: Scorer, pool: Pool, train: Sequence[Shown], seed: int) -> Bilinear:
    """On one sequence an album, each with a few of its filtered candidates drawn at random."""
    generator = np.random.default_rng(seed)
    queries = list({shown.album: shown for shown in train}.values())[:_RANKER_ALBUMS]
    drawn = [
        pool.stories.sort(
            shown.pictures, generator.choice(pool.filter(shown), _RANKER_CANDIDATES), _RANKER_CANDIDATES
        )
        for shown in queries
    ]
    gold = _meteors(Judge(scorer, [shown.references for shown in queries]), pool, drawn)
    candidates = pool.vectors[np.array([[story.rows for story in stories] for stories in drawn])]
    return Bilinear.fit(np.stack([shown.pictures for shown in queries]), candidates, gold.T, seed)


def _meteors(judge: Judge, pool: Pool, selected: Sequence[Sequence[SimilarStory]]) -> Each:
    """(ranks, sequences)."""
    ranks = zip(*selected, strict=False)
    return np.array([judge.meteor([" ".join(pool.told(story)) for story in rank]) for rank in ranks])
