"""Chooses a story's sentences together: each as good as it can be, and none echoing another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from storyreel_models.retrieval.assignment import assign
from storyreel_models.retrieval.index import Rows
from storyreel_models.vectors import Vectors
from storyreel_models.words import runs, share_said, words

# In units of merit, where being true is worth 1.
_BARRED = 10.0
_SHARED_RUN = 0.15
_SAME_WORDS = 0.55
_SAME_START = 0.05
_PASSES = 2


@dataclass(frozen=True, slots=True)
class Option:
    text: str
    merit: float


def choose(options: Sequence[Sequence[Option]], repeat_cost: float = _BARRED) -> list[int]:
    """For each place in the story, which of its options to say. Starts from the paper's assignment."""
    picks = _assigned(options)
    for _ in range(_PASSES):
        for place, offered in enumerate(options):
            said = _said_elsewhere(options, picks, place)
            best = -np.inf
            for pick in sorted(range(len(offered)), key=lambda pick: -offered[pick].merit):
                if offered[pick].merit <= best:
                    break
                worth = _worth(offered[pick], said, repeat_cost)
                if worth > best:
                    best, picks[place] = worth, pick
    return picks


def choose_or_drop(options: Sequence[Sequence[Option]], needed: Sequence[float]) -> dict[int, int]:
    """As `choose`, by place, without the places that could only guess or say the same thing again."""
    places = list(range(len(options)))
    while True:
        left = [options[place] for place in places]
        picks = choose(left)
        spares = [
            _worth(left[n][pick], _said_elsewhere(left, picks, n), _BARRED) - needed[places[n]]
            for n, pick in enumerate(picks)
        ]
        if len(places) == 1 or min(spares) >= 0:
            return dict(zip(places, picks, strict=True))
        del places[int(np.argmin(spares))]


def _said_elsewhere(
    options: Sequence[Sequence[Option]], picks: Sequence[int], place: int
) -> list[tuple[str, int]]:
    """Each with its distance."""
    return [(options[n][pick].text, abs(n - place)) for n, pick in enumerate(picks) if n != place]


def _worth(option: Option, said: Sequence[tuple[str, int]], repeat_cost: float) -> float:
    return option.merit - max((_echo(option.text, *each, repeat_cost) for each in said), default=0)


@lru_cache(maxsize=16_384)
def _echo(text: str, other: str, distance: int, repeat_cost: float) -> float:
    ours, theirs = words(text), words(other)
    if ours == theirs:
        return repeat_cost
    same_start = distance == 1 and ours[:2] == theirs[:2]
    echo = (
        _SHARED_RUN * len(runs(text) & runs(other))
        + _SAME_WORDS * share_said(text, other) ** 3
        + _SAME_START * same_start
    )
    return min(echo, _SAME_WORDS)


def _assigned(options: Sequence[Sequence[Option]]) -> list[int]:
    numbers = {
        text: n for n, text in enumerate(dict.fromkeys(o.text for offered in options for o in offered))
    }
    # A sentence that a place does not offer is there only to fill the table.
    merits = np.full((len(options), len(numbers)), -_BARRED, np.float32)
    picks = np.zeros(merits.shape, np.int64)
    for place, offered in enumerate(options):
        for pick, option in sorted(enumerate(offered), key=lambda pair: pair[1].merit):
            merits[place, numbers[option.text]], picks[place, numbers[option.text]] = option.merit, pick
    ranked = np.argsort(-merits, axis=1, kind="stable")

    def nearest(count: int) -> tuple[Vectors, Rows]:
        return np.take_along_axis(merits, ranked[:, :count], axis=1), ranked[:, :count]

    return [int(picks[place, number]) for place, number in enumerate(assign(nearest))]
