"""What stands beside a score: its interval, its margin, and how much the stories repeat themselves."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from storyreel_train.scoring import tokenise, word_runs

_RESAMPLES = 2000
_REPEATED_RUN = 4


@dataclass(frozen=True, slots=True)
class Interval:
    """A mean, and where it falls in 95% of resamplings of the items."""

    mean: float
    low: float
    high: float

    @property
    def holds_zero(self) -> bool:
        """For a difference, that is a tie."""
        return self.low <= 0 <= self.high

    def __format__(self, spec: str) -> str:
        return f"{self.mean:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def mean_interval(values: ArrayLike, seed: int = 0) -> Interval:
    """A percentile bootstrap over (items,). Average an item's seeds first: they are not independent items."""
    items = np.asarray(values, dtype=np.float64)
    generator = np.random.default_rng(seed)
    means = [generator.choice(items, len(items)).mean() for _ in range(_RESAMPLES)]
    low, high = np.quantile(means, [0.025, 0.975])
    return Interval(float(items.mean()), float(low), float(high))


def paired_interval(values: ArrayLike, baseline: ArrayLike, seed: int = 0) -> Interval:
    """Of `values` less `baseline`, which score the same items in the same order."""
    ours, theirs = np.stack([np.asarray(values, dtype=np.float64), np.asarray(baseline, dtype=np.float64)])
    return mean_interval(ours - theirs, seed)


def margins(
    score: Callable[[Sequence[str]], ArrayLike], stories: Sequence[str], swaps: int = 10, seed: int = 0
) -> NDArray[np.float64]:
    """Each input's score, less the mean that it gets from the stories of `swaps` other inputs.

    One fixed story can overlap well with every reference, but its margin is 0. `score` takes a story for
    each input and gives each one's score.
    """
    if len(stories) < 2:
        raise ValueError("A margin needs the stories of two inputs or more.")
    # Turning a shuffled ring leaves no story in its place, and gives no input the same story twice.
    ring = np.random.default_rng(seed).permutation(len(stories))
    places = np.argsort(ring)
    swapped = [
        score([stories[item] for item in np.roll(ring, turn)[places]])
        for turn in range(1, min(swaps, len(stories) - 1) + 1)
    ]
    gains: NDArray[np.float64] = np.asarray(score(stories), np.float64) - np.asarray(swapped).mean(axis=0)
    return gains


def repeated_share(stories: Iterable[str]) -> float:
    """The share of four-word runs that occurred earlier in the same story."""
    runs = [word_runs(tokenise(story).split(), _REPEATED_RUN) for story in stories]
    return sum(len(each) - len(set(each)) for each in runs) / max(sum(map(len, runs)), 1)
